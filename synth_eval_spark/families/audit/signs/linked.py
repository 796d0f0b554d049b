"""What the linkage of everyone found of each target, as signs. It sees whole histories and free text too."""

from collections.abc import Mapping, Sequence

import numpy as np

from synth_eval_spark.arrays import Array, Ints, digest, positions
from synth_eval_spark.families.audit.linkage.linkage import Linkage
from synth_eval_spark.families.audit.signs.evidence import Signs
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.values.person_ids import PERSON


def linked(linkages: Sequence[Linkage], table: TableId, keys: Mapping[str, Ints]) -> Signs:
    """`keys` are the targets' values, by column."""
    return Signs({("linkage", str(number)): _bits(each, table, keys) for number, each in enumerate(linkages)})


def _bits(linkage: Linkage, table: TableId, keys: Mapping[str, Ints]) -> Array:
    """Of each target's best pair, and 0 for one that has none."""
    bits = np.zeros(len(next(iter(keys.values()))), np.float32)
    # People are known by all the columns that were linked, of which an earlier release may lack some.
    known_by = max((each.keys for each in linkage.hits.values()), key=len, default=())
    if table in linkage.hits and set(known_by) <= keys.keys():
        pairs = linkage.hits[table].pairs.ranked(0)
        people = keys[PERSON] if known_by == (PERSON,) else digest([keys[key] for key in known_by], 1)
        pair = positions(people, pairs.person, -1)
        bits[pair >= 0] = np.maximum(pairs.bits[pair[pair >= 0]], 0)
    return bits
