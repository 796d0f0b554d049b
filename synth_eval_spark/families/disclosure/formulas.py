"""What a match on the quasi-identifiers teaches about the sensitive columns.

For `meaningful_idr`, a match teaches if it does so for 5% of the sensitive columns. A category teaches if it is right
and under half of real has it; a missing number is treated likewise. A number teaches if p·|x - y| < 1.48·MAD, where p
is the share of x's cluster among five from k-means. Where over half of a column is one number, MAD is 0 and no match
could teach, so the score says so. These details follow the code of Yan and colleagues (2022), not the text of the
model's paper.
"""

from dataclasses import dataclass

from synth_eval_spark.model.scores import Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur
from synth_eval_spark.values.columns import Column

# From Yan et al. (2022), whose code follows El Emam, Mosquera and Bass (2020).
_VERIFIED = 0.23  # The share of suspected matches that an attacker can verify.
_DATA_ERROR = 0.0426  # The chance that one quasi-identifier is recorded wrongly.


@dataclass(frozen=True)
class Sums:
    """Sums over real rows, for one candidate."""

    correct: list[float]  # By sensitive column.
    certain: list[float]
    learnt_by_sample: float  # Over the people about whom something is learnt: 1 / the size of their class in real.
    learnt_by_population: float  # The same, with the size of their class in the population.
    population: float


def attacker_success(quasi_identifiers: int) -> float:
    """λ, for an attacker whose data has errors and who can't verify every match."""
    return (1 + _VERIFIED * (1 - _DATA_ERROR) ** quasi_identifiers) / 2


def disclosure_scores(
    sums: Sums, sensitive: list[Column], rows: int, success: float, blur: Blur = EXACT
) -> list[Score]:
    def share(total: float, column: Column) -> float:
        return blur.rough_share(total / rows, rows) if blur.has_small_count(column) else blur.share(total, rows)

    scores = [
        Score(metric=metric, column=column.name, value=share(total, column), rows=rows)
        for metric, totals in (("correct_attribution", sums.correct), ("certain_attribution", sums.certain))
        for column, total in zip(sensitive, totals, strict=True)
    ]
    meaningful = success * max(sums.learnt_by_sample / sums.population, sums.learnt_by_population / rows)
    flat = [repr(column.name) for column in sensitive if column.clusters and not column.clusters.deviation]
    note = f"This model can't see a leak of {', '.join(flat)}, where over half of real has one value." if flat else None
    if any(map(blur.has_small_count, sensitive)):
        meaningful = blur.rough_share(meaningful, rows)
    value = None if len(flat) == len(sensitive) else meaningful
    return [*scores, Score(metric="meaningful_idr", value=value, rows=rows, note=note)]
