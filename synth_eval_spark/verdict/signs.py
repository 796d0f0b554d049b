"""What looks like a leak although no limit is passed. It is said beside the verdict, even a pass."""

from collections.abc import Iterator

from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict.checks import Limit, default_limits
from synth_eval_spark.verdict.reasons import RETRAIN, Reason, percent

_NAMED = 3
_EXACT = ("copy_risk", "unique_copy_risk")
# Not near_source_risk: a generator that only spreads its rows differently from real moves it a little.
_NEAR = ("membership_risk", "source_risk", "near_copy_risk", "disguised_copy_risk")
_IN_A_GROUP = {"copy_risk": "copied", "membership_risk": "shown to be in the real table"}
_HOLLOW = -0.1


def _surely(scores: Scores, metrics: tuple[str, ...]) -> float:
    """The largest share that one of these risks is sure to be above."""
    return max([0.0, *(score.low or 0 for metric in metrics for score in scores.national(metric))])


def _unlikely_matches(scores: Scores) -> float:
    """The share of rows that equal a real person, where no two real people are equal: then even a few stand out."""
    matches, unique = scores.one("exact_match_rate"), scores.one("unique_copy_risk")
    # A risk equals its rate only where chance is 0.
    is_unlikely = not matches.baseline and matches.value and abs((unique.value or 0) - matches.value) < 1e-12
    return matches.value or 0.0 if is_unlikely else 0.0


def groups_over_the_limit(scores: Scores, metric: str, limits: list[Limit]) -> list[Score]:
    """The worst first. A group is judged by the default even where the national check was dropped."""
    limit = {each.metric: each.value for each in (*default_limits(True).values(), *limits)}[metric]
    over = (score for score in scores.every(metric) if score.subgroup is not None and (score.low or 0) > limit)
    return sorted(over, key=lambda score: -(score.low or 0))


def exposed_groups(scores: Scores, by: str | None, limits: list[Limit]) -> Iterator[str]:
    said: set[str | None] = set()
    for metric, what in _IN_A_GROUP.items():
        if over := [score for score in groups_over_the_limit(scores, metric, limits) if score.subgroup not in said]:
            named = map(scores.shown, over[:_NAMED])
            worst = ", ".join(f"{score.subgroup!r} ({percent(score.value or 0)})" for score in named)
            more = f" and {len(over) - _NAMED} more" if len(over) > _NAMED else ""
            yield f"By {by}, people are {what} beyond the limit in {worst}{more}."
            said |= {score.subgroup for score in over}


def signs(scores: Scores) -> Iterator[str]:
    matches = scores.one("exact_match_rate")
    if _surely(scores, _EXACT) or _unlikely_matches(scores):
        count = round((matches.value or 0) * (matches.rows or 0))
        chance = "although no two real people are equal" if _unlikely_matches(scores) else "more than chance explains"
        yield f"{count:,} of its rows exactly {'equals' if count == 1 else 'equal'} a real person, {chance}."
    elif near := _surely(scores, _NEAR):
        yield f"It is nearer to the people that it was trained on than chance explains, for at least {percent(near)}."
    for score in _unexplained_identifiers(scores):
        count = round((score.value or 0) * (score.rows or 0))
        yield f"Its column {score.detail!r} holds {count:,} of the real identifiers in {score.column!r}."


def _unexplained_identifiers(scores: Scores) -> list[Score]:
    """A risk equals the share found only where neither the decoys nor the holdout's were found at all."""
    return [score for score in scores.national("identifier_risk") if score.value and score.value == score.high]


def filtering(scores: Scores) -> tuple[Reason, bool] | None:
    """For a risk measured against a holdout. Also says whether the gap is so large as to be a leak in itself."""
    risk = scores.one("copy_risk")
    if risk.high is None or risk.high >= 0:
        return None
    why = (
        "It matches far fewer real people than chance would, so matching rows were probably deleted. That hides "
        "memorising, and the gaps can show who was in the real table."
    )
    return Reason(why, f"Evaluate the generator's output as it came, with no rows deleted. If it fails: {RETRAIN}"), (
        risk.high < _HOLLOW
    )


def copying(scores: Scores, limits: list[Limit]) -> float:
    """How much copying was surely seen, by which to rank candidates that pass."""
    groups = (score for metric in _IN_A_GROUP for score in groups_over_the_limit(scores, metric, limits))
    people = scores.one("copy_risk").rows or 1
    in_groups = ((score.low or 0) * (score.rows or 1) / people for score in groups)
    identifiers = (score.value or 0 for score in _unexplained_identifiers(scores))
    return max(_surely(scores, _EXACT + _NEAR), _unlikely_matches(scores), *in_groups, *identifiers)


def likely_copying(scores: Scores) -> float:
    """The largest estimate of exact or near copying, however unsure."""
    return max([0.0, *(score.value or 0 for metric in _EXACT + _NEAR for score in scores.national(metric))])
