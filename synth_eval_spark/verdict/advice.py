"""Whether a candidate is usable, and which is preferred. Neither affects a verdict."""

from dataclasses import dataclass

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.base import Review
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.verdict.checks import Limit
from synth_eval_spark.verdict.groups import over_the_limit

# Losses within this share are tied: a pass can hide a tenth of copies, which would lower the loss by as much.
_BOUGHT_BY_COPYING = 0.1
_COPYING = [name for name, metric in METRICS.items() if metric.risk and metric.risk.is_copying]


def usable(scores: Scores, settings: Settings) -> bool | None:
    """None if it was not measured."""
    within = [
        None if (value := scores.one(metric).value) is None else value <= limit
        for metric, limit in settings.usable_limits
    ]
    return False if False in within else None if None in within else True


@dataclass(frozen=True)
class Standing:
    """What candidates that pass and are usable are ranked by."""

    sure_copying: float
    likely_copying: float  # The largest estimate, however unsure.
    loss: float  # Of fidelity.

    @classmethod
    def of(
        cls, scores: Scores, reviews: list[Review], limits: list[Limit], people: int, settings: Settings
    ) -> "Standing":
        groups = (score for over in over_the_limit(scores, limits).values() for score in over)
        in_groups = ((score.low or 0) * (score.rows or 1) / people for score in groups)
        return cls(
            max([scores.surely(*_COPYING), *in_groups, *(review.copying for review in reviews)]),
            max([0.0, *(score.value or 0 for metric in _COPYING for score in scores.overall(metric))]),
            sum(scores.one(metric).value or 0 for metric, _ in settings.usable_limits),
        )


def preferred(standings: dict[str, Standing]) -> str | None:
    """Copying makes a candidate more faithful, so it is weighed first, and also settles a close contest."""
    least = min((each.sure_copying for each in standings.values()), default=0)
    loss = {name: each.loss for name, each in standings.items() if each.sure_copying == least}
    close = [name for name in loss if loss[name] * (1 - _BOUGHT_BY_COPYING) <= min(loss.values())]
    return min(close, key=lambda name: (standings[name].likely_copying, loss[name]), default=None)
