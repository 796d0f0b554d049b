"""Numbers as the terminal and the report write them."""

from math import floor, log10

from synth_eval_spark.model.record import Check
from synth_eval_spark.model.scores import Score, Scores

NOT_MEASURED = "not measured"
PAPER_COLUMNS = ("S-R IDR", "R-S IDR", "Mean Hellinger", "Mean DPC")


def figure(value: float | None) -> str:
    """Three decimals, as in the paper, but never 0.000 for something that is not 0."""
    if value is None:
        return NOT_MEASURED
    if abs(value) < 1e-12:
        return "0.000"
    return f"{value:.{max(3, -floor(log10(abs(value))))}f}"


def p_value(value: float | None) -> str:
    return "under 0.0001" if value is not None and value < 0.0001 else figure(value)


def count(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:,.0f}"


def with_interval(score: Score | Check, is_count: bool = False) -> str:
    written = count if is_count else figure
    return written(score.value) + ("" if score.low is None else f" ({written(score.low)} to {written(score.high)})")


def paper_row(scores: Scores, field: str = "value") -> list[str]:
    """A row of Hu's Table 1, from the scores' values or their baselines."""

    def of(metric: str) -> float | None:
        return getattr(scores.one(metric), field)

    means = [
        figure(of(f"{name}_mean")) + ("" if of(f"{name}_sd") is None else f" ± {figure(of(f'{name}_sd'))}")
        for name in ("hellinger", "dpc")
    ]
    return [figure(of("idr_synthetic_to_real")), figure(of("idr_real_to_synthetic")), *means]


def about(count: float) -> str:
    return f"{float(f'{count:.3g}'):,.0f}"
