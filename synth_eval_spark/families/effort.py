"""The steps of a run, with their usual shares of its time, from which `progress` estimates the time left."""

from collections.abc import Iterable
from typing import Any

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.base import Family

PROFILING, COUNTING, SCORING = "profiling", "counting", "scoring"

# Roughly percentages of a default run on three tables of 5 million rows. Revise them when a step gets much faster.
_HANDING_OVER, _PROFILE, _COMMON_COUNTS, _SCORES = 6, 5, 5, 1
_SCANS = {"identity": 2, "disclosure": 2, "audit": 65, "proximity": 16}
_OTHER_SCAN = 1
_ATTACKER = 28  # The part of the audit that needs a holdout.
_USUAL_QUERIES = Settings.model_fields["queries"].default


def scanning_for(family: Family[Any]) -> str:
    return f"scanning for {family.name}"


def shares_of_time(
    families: Iterable[Family[Any]], settings: Settings, real_rows: int, hands_over_by_the_row: bool
) -> dict[str, float]:
    """In the order of the steps. The families that scan side by side are one step."""
    scans: dict[str, float] = dict(_SCANS)
    if settings.holdout is None:
        scans["audit"] -= _ATTACKER
    if not settings.sensitive:
        scans["disclosure"] = 0
    queries = real_rows if settings.queries == "all" else min(real_rows, settings.queries)
    scans["proximity"] *= max(queries / _USUAL_QUERIES, 1)
    chosen = {each: scans.get(each.name, _OTHER_SCAN) for each in families if each.is_among(settings.only)}
    return {
        PROFILING: _PROFILE + _HANDING_OVER * hands_over_by_the_row,
        COUNTING: _COMMON_COUNTS + sum(share for family, share in chosen.items() if not family.scans_last),
        **{scanning_for(family): share for family, share in chosen.items() if family.scans_last},
        SCORING: _SCORES,
    }
