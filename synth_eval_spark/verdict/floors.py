"""The rules that a saved pass must meet, whatever its stored policy says.

They are those of the release that made it, which is told from its scores and its configuration. Once a floor has been
released it may not get stricter, or genuine results would stop opening. So before tightening one of its rules in
POLICY, write the present one here, and give the new rules a floor of their own.
"""

from collections.abc import Iterable
from dataclasses import replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.registry import FAMILY_OF
from synth_eval_spark.model.policy import POLICY, Policy
from synth_eval_spark.model.scores import Score
from synth_eval_spark.verdict.text_only import THEIR_POLICY

_AUDIT = ("membership_tpr", "membership_auc", "audited_epsilon")
_CHECKED = {*_AUDIT, *(rule.metric for rule in THEIR_POLICY.rules)}
AUDITED = replace(POLICY, rules=tuple(rule for rule in POLICY.rules if rule.metric in _CHECKED))
FLOORS = (THEIR_POLICY, AUDITED)


def floor(scores: Iterable[Score], settings: Settings, stored: Policy | None) -> Policy:
    """A run that left the audit out has no score to be told by. Its own policy may then say, which excuses no score."""
    if FAMILY_OF[_AUDIT[0]].is_among(settings.only):
        is_audited = any(score.metric in _AUDIT for score in scores)
    else:
        is_audited = stored is not None and any(rule.metric in _AUDIT for rule in stored.rules)
    return AUDITED if is_audited else THEIR_POLICY
