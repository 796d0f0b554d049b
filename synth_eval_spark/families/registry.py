"""Every family, and through them every metric. A new family is one more entry in FAMILIES."""

from typing import Any

from synth_eval_spark.families.audit.family import Audit
from synth_eval_spark.families.base import Family
from synth_eval_spark.families.copies.family import Copies
from synth_eval_spark.families.disclosure.family import Disclosure
from synth_eval_spark.families.fidelity.family import Fidelity
from synth_eval_spark.families.histories.family import Histories
from synth_eval_spark.families.identifiers.family import Identifiers
from synth_eval_spark.families.identity.family import Identity
from synth_eval_spark.families.proximity.family import Proximity
from synth_eval_spark.families.utility.family import Utility

# Stored runs record this order as their `only`, so a new family goes at the end.
FAMILIES: tuple[Family[Any], ...] = (
    Fidelity(),
    Identity(),
    Copies(),
    Audit(),
    Identifiers(),
    Proximity(),
    Disclosure(),
    Histories(),
    Utility(),
)

OPTIONAL = tuple(family.name for family in FAMILIES if family.optional and not family.runs_with)
PRIVACY_FIRST = sorted(FAMILIES, key=lambda family: family.question != "privacy")  # The order of reasons and checks.
METRICS = {metric.name: metric for family in PRIVACY_FIRST for metric in family.metrics}
FAMILY_OF = {metric.name: family for family in FAMILIES for metric in family.metrics}
HEADLINE = {metric.name: metric.headline for metric in METRICS.values() if metric.headline}
