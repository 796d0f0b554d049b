"""More exact matches than chance gives, or far fewer. Both are said, even under a pass."""

from synth_eval_spark.families.base import Review
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import RETRAIN, Reason
from synth_eval_spark.model.scores import Scores


def add_to(said: Review, scores: Scores, use_holdout: bool, unit: str = "rows") -> None:
    unlikely = _unlikely_matches(scores)
    said.copying = max(said.copying, unlikely)
    if unlikely or scores.surely("copy_risk", "unique_copy_risk"):
        matches = scores.one("exact_match_rate")
        count = round((matches.value or 0) * (matches.rows or 0))
        chance = "although no two real people are equal" if unlikely else "more than chance explains"
        equal = "equals" if count == 1 else "equal"
        said.signs["copying"] = f"{count:,} of its {unit} exactly {equal} a real person, {chance}."
    most = scores.one("copy_risk").high
    if use_holdout and most is not None and most < 0:
        why = (
            "It matches far fewer real people than chance would, so matching rows were probably deleted. That hides "
            "memorising, and the gaps can show who was in the real table."
        )
        if most < POLICY.thresholds.least_copy_risk:
            step = f"Evaluate the generator's output as it came, with no rows deleted. If it fails: {RETRAIN}"
            said.doubts.append(Reason(why, step))
        else:
            said.remarks.append(why)


def _unlikely_matches(scores: Scores) -> float:
    """The share of rows that equal a real person, where no two real people are equal: then even a few stand out."""
    matches, unique = scores.one("exact_match_rate"), scores.one("unique_copy_risk")
    # A risk equals its rate only where chance is 0.
    is_unlikely = not matches.baseline and matches.value and abs((unique.value or 0) - matches.value) < 1e-12
    return matches.value or 0.0 if is_unlikely else 0.0
