"""Whether a candidate is usable, and which is preferred. Neither affects a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from synth_eval_spark.config.settings import USABLE_MEANS, Settings
from synth_eval_spark.families.base import Review
from synth_eval_spark.families.registry import FAMILIES, METRICS
from synth_eval_spark.model.reasons import Loss
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.verdict.checks import Limit
from synth_eval_spark.verdict.groups import over_the_limit

# Losses within this share are tied: a pass can hide a tenth of copies, which would lower the loss by as much.
_BOUGHT_BY_COPYING = 0.1
_COPYING = [name for name, metric in METRICS.items() if metric.risk and metric.risk.is_copying]


def _values(scores: Scores, metric: str) -> list[float]:
    return [score.value for score in scores.overall(metric) if score.value is not None]


def _losses_in_means(scores: Scores, settings: Settings) -> Iterator[Loss]:
    weight = settings.weight and column_key(settings.weight)
    for metric, subject in zip(USABLE_MEANS, ("its columns", "the links between its columns"), strict=True):
        mean, limit = max(_values(scores, metric), default=0), getattr(settings.usable_limits, metric)
        if mean > limit:
            parts = scores.overall(metric.removesuffix("_mean"))
            averaged = [each for each in parts if each.other_column or column_key(each.column or "") != weight]
            worst = max(averaged, key=lambda score: score.value or 0)
            names = " with ".join(map(repr, filter(None, (worst.column, worst.other_column))))
            yield Loss.over(mean, limit, f"{subject} are too unlike real's, above all {names}")


def worst_loss(scores: Scores, reviews: list[Review], settings: Settings) -> Loss | None:
    """None if every table is within the limits."""
    losses = [*_losses_in_means(scores, settings), *(loss for review in reviews for loss in review.losses)]
    return max(losses, default=None)


def is_use_measured(scores: Scores, settings: Settings) -> bool:
    lacks_histories = settings.person and not all(
        each.is_among(settings.only) for each in FAMILIES if each.needs_person
    )
    return not lacks_histories and all(_values(scores, metric) for metric in USABLE_MEANS)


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
