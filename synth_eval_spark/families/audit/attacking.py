"""Rank the targets by a candidate's signs: alone, and with the earlier releases."""

import numpy as np

from synth_eval_spark.arrays import Array
from synth_eval_spark.families.audit.attacker import likelihoods
from synth_eval_spark.families.audit.cause.blame import blame
from synth_eval_spark.families.audit.cause.reporting import would_fail
from synth_eval_spark.families.audit.ranked import Attack, Ranked
from synth_eval_spark.families.audit.signs.evidence import Signs
from synth_eval_spark.families.audit.targets import Targets

# Attacks that need no learning, to set beside the one that does. Each is the sum of some signs.
SINGLE_ATTACKS = {
    "rare values": [("value", "one-offs")],
    "declared columns": [("declared", "one-offs")],
    "pairs": [(kind, size) for kind in ("pair", "banded pair") for size in ("alone", "among a few", "among many")],
    "parts of rows": [("part", "alone"), ("row", "alone")],
    "likeness": [("likeness", "against the closest people")],
    "distance": [("distance", "against the closest people")],
}


def ranked(targets: Targets, scores: Array) -> Ranked:
    order = np.lexsort((targets.tie_breaks, -scores))
    return Ranked(targets.sides.real[order], targets.sides.holdout[order], targets.subgroup[order])


def weighed(targets: Targets, signs: Signs) -> Ranked:
    return ranked(targets, likelihoods(signs, targets.sides))


def attack(targets: Targets, shared: Signs, own: Signs, earlier: Signs | None = None) -> Attack:
    """`shared` are the candidate's signs that `earlier` has too, as the sum over the earlier releases."""
    singles = {
        name: [shared.broad[each] for each in signs if each in shared.broad] for name, signs in SINGLE_ATTACKS.items()
    }
    by_sign = {name: ranked(targets, np.sum(signs, axis=0)) for name, signs in singles.items() if signs}
    return Attack(
        weighed(targets, shared | own),
        weighed(targets, shared | own | (shared + earlier).marked("in all")) if earlier else None,
        by_sign=by_sign,
        blame=blame(shared | own, targets.sides, len(targets.rows.keys), would_fail(by_sign["distance"])),
    )
