"""More exact matches than chance gives, or far fewer. Both are said, even under a pass."""

from synth_eval_spark.families.base import Review
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.scores import Scores


def add_to(said: Review, scores: Scores, use_holdout: bool, unit: str = "rows") -> None:
    unlikely = _unlikely_matches(scores)
    said.copying = max(said.copying, unlikely)
    if unlikely or scores.surely("copy_risk", "unique_copy_risk"):
        matches = scores.one("exact_match_rate")
        count = round((matches.value or 0) * (matches.rows or 0))
        figures = {"count": count, "unit": unit, "real_is_unique": bool(unlikely)}
        if use_holdout and matches.baseline is not None:
            figures["by_chance"] = round(matches.baseline * (matches.rows or 0))
        said.signs["copying"] = Reason("exact_matches", "exact_match_rate", figures=figures)
    most = scores.one("copy_risk").high
    if use_holdout and most is not None and most < 0:
        if most < POLICY.thresholds.least_copy_risk:
            said.doubts.append(Reason("far_fewer_matches", "copy_risk"))
        else:
            said.remarks.append(Reason("fewer_matches", "copy_risk"))


def _unlikely_matches(scores: Scores) -> float:
    """The share of rows that equal a real person, where no two real people are equal: then even a few stand out."""
    matches, unique = scores.one("exact_match_rate"), scores.one("unique_copy_risk")
    # A risk equals its rate only where chance is 0.
    is_unlikely = not matches.baseline and matches.value and abs((unique.value or 0) - matches.value) < 1e-12
    return matches.value or 0.0 if is_unlikely else 0.0
