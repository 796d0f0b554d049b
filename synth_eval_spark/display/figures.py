"""Numbers as the terminal and the report write them."""

from math import floor, log10

from synth_eval_spark.model.record import Check
from synth_eval_spark.model.rounding import DOWN, UP, to_digits, to_places
from synth_eval_spark.model.scores import Score, Scores

NOT_MEASURED = "not measured"
PAPER_COLUMNS = ("S-R IDR", "R-S IDR", "Mean Hellinger", "Mean DPC")


def figure(value: float | None) -> str:
    """Three decimals, as in the paper, but never 0.000 for something that is not 0."""
    if value is None:
        return NOT_MEASURED
    if abs(value) < 1e-12:
        return "0.000"
    return f"{value:.{_places(value)}f}"


def _places(value: float) -> int:
    return max(3, -floor(log10(abs(value))))


def _end(value: float | None, way: str, is_count: bool) -> str:
    """Of an interval."""
    if value is None or abs(value) < 1e-12:
        return count(value and 0) if is_count else figure(value)
    if is_count and way == DOWN and value > 0:
        return at_least(value)  # As sentences give it.
    return count(to_places(value, 0, way)) if is_count else figure(to_places(value, _places(value), way))


def p_value(value: float | None) -> str:
    return "under 0.0001" if value is not None and value < 0.0001 else figure(value)


def count(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:,.0f}"


def with_interval(score: Score | Check, is_count: bool = False) -> str:
    value = count(score.value) if is_count else figure(score.value)
    if score.low is None:
        return value
    return f"{value} ({_end(score.low, DOWN, is_count)} to {_end(score.high, UP, is_count)})"


def paper_row(scores: Scores, field: str = "value") -> list[str]:
    """A row of Hu's Table 1, from the scores' values or their baselines."""

    def of(metric: str) -> float | None:
        return getattr(scores.one(metric), field)

    means = [
        figure(of(f"{name}_mean")) + ("" if of(f"{name}_sd") is None else f" ± {figure(of(f'{name}_sd'))}")
        for name in ("hellinger", "dpc")
    ]
    return [figure(of("idr_synthetic_to_real")), figure(of("idr_real_to_synthetic")), *means]


def about(people: float, most: float) -> str:
    """`most` is how many there can be, which rounding must not pass."""
    return count(min(float(f"{people:.3g}"), most))


def at_least(people: float) -> str:
    return count(to_places(to_digits(people, 3, DOWN), 0, DOWN))


def people_found(value: float, low: float | None, high: float | None, among: int | None) -> str:
    """Where the count stopped short, or could be everyone, only its lower end says anything."""
    return f"at least {at_least(low)}" if low and high == among else f"about {about(value, high or 0)}"


def up_to(people: float, most: int) -> str:
    return count(min(to_places(to_digits(people, 3, UP), 0, UP), most))
