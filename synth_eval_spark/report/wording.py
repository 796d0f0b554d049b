"""Figures and answers in the words that the terminal and the report share."""

from synth_eval_spark.results import Candidate, Check, Input, Score, Scores

NOT_MEASURED = "not measured"
NOT_PROOF = "A pass is evidence against these attacks, not proof of anonymity."
PAPER_COLUMNS = ("S-R IDR", "R-S IDR", "Mean Hellinger", "Mean DPC")


def figure(value: float | None) -> str:
    """Three decimals, as in the paper, but never 0.000 for something that is not 0."""
    if value is None:
        return NOT_MEASURED
    return f"{value:.3f}" if abs(value) >= 0.0005 or abs(value) < 1e-12 else f"{value:.1e}"


def with_interval(score: Score | Check) -> str:
    interval = "" if score.low is None else f" ({figure(score.low)} to {figure(score.high)})"
    return figure(score.value) + interval


def usable(candidate: Candidate) -> str:
    return {True: "usable", False: "not usable", None: "usability not measured"}[candidate.usable]


def version(table: Input) -> str:
    return f"version {table.version}" if table.pinned else "not pinned"


def paper_row(scores: Scores, field: str = "value") -> list[str]:
    """A row of Hu's Table 1, from the scores' values or their baselines."""

    def of(metric: str) -> float | None:
        return getattr(scores.one(metric), field)  # type: ignore[no-any-return]

    means = [
        figure(of(f"{name}_mean")) + ("" if of(f"{name}_sd") is None else f" ± {figure(of(f'{name}_sd'))}")
        for name in ("hellinger", "dpc")
    ]
    return [figure(of("idr_synthetic_to_real")), figure(of("idr_real_to_synthetic")), *means]
