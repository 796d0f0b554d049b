"""All that the audit found, by candidate."""

from dataclasses import dataclass

from synth_eval_spark.families.audit.linkage.findings import Exposure
from synth_eval_spark.families.audit.ranked import Attack
from synth_eval_spark.model.roles import TableId


@dataclass(frozen=True)
class Audited:
    exposures: dict[TableId, Exposure]  # It is empty if real is too small for a few people to be a small share.
    attacks: dict[TableId, Attack]  # It is empty without a usable holdout.
