"""Whether a candidate is usable, and which is preferred. Neither affects a verdict."""

from dataclasses import dataclass

from synth_eval_spark.config.settings import USABLE_MEANS, Settings
from synth_eval_spark.families.base import Review
from synth_eval_spark.families.registry import FAMILIES, METRICS
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.verdict.checks import Limit
from synth_eval_spark.verdict.groups import over_the_limit

# Losses within this share are tied: a pass can hide a tenth of copies, which would lower the loss by as much.
_BOUGHT_BY_COPYING = 0.1
_COPYING = [name for name, metric in METRICS.items() if metric.risk and metric.risk.is_copying]


def _values(scores: Scores, metric: str) -> list[float]:
    return [score.value for score in scores.overall(metric) if score.value is not None]


def usable(scores: Scores, reviews: list[Review], settings: Settings) -> bool | None:
    """None if it was not measured. Every table must be within the limits."""
    within = [test for review in reviews for test in review.usable]
    for metric in USABLE_MEANS:
        values = _values(scores, metric)
        within.append(max(values) <= getattr(settings.usable_limits, metric) if values else None)
    if settings.person and not all(family.is_among(settings.only) for family in FAMILIES if family.needs_person):
        within.append(None)
    return False if False in within else None if None in within else True


@dataclass(frozen=True)
class Standing:
    """What candidates that pass and are usable are ranked by."""

    sure_copying: float
    likely_copying: float  # The largest estimate, however unsure.
    loss: float  # Of fidelity.

    @classmethod
    def of(cls, scores: Scores, reviews: list[Review], limits: list[Limit], people: int) -> "Standing":
        groups = (score for over in over_the_limit(scores, limits).values() for score in over)
        in_groups = ((score.low or 0) * (score.rows or 1) / people for score in groups)
        return cls(
            max([scores.surely(*_COPYING), *in_groups, *(review.copying for review in reviews)]),
            max([0.0, *(score.value or 0 for metric in _COPYING for score in scores.overall(metric))]),
            sum(value for metric in USABLE_MEANS for value in _values(scores, metric)),
        )


def preferred(standings: dict[str, Standing]) -> str | None:
    """Copying makes a candidate more faithful, so it is weighed first, and also settles a close contest."""
    least = min((each.sure_copying for each in standings.values()), default=0)
    loss = {name: each.loss for name, each in standings.items() if each.sure_copying == least}
    close = [name for name in loss if loss[name] * (1 - _BOUGHT_BY_COPYING) <= min(loss.values())]
    return min(close, key=lambda name: (standings[name].likely_copying, loss[name]), default=None)
