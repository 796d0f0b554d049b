"""Tell a person's number that repeats, because people have several rows, from an ordinary code."""

import re
from collections.abc import Sequence

from pyspark.sql import functions as F

from synth_eval_spark.engine.memory import question, recalled
from synth_eval_spark.engine.table import Table
from synth_eval_spark.values.parsing import column_key

_WHO = (
    "person|patient|pat|member|customer|cust|client|subject|participant|respondent|household|hh|user|employee|student"
)
_WHO += "|pupil|individual|beneficiary|bene|claimant|nhs|chi|pseudo|anon"
_NUMBER = "id|identifier|no|nr|num|number|key|ref|uid|uuid|guid"
_SURELY_NAMED = re.compile(rf".*(?:{_WHO})(?:{_NUMBER})|u?subjid|u?id|[ug]uid|mrn|ssn|nino")
_MAYBE_NAMED = re.compile(rf"{_WHO}|key|pid")
_FEW_PEOPLE = 20  # A column `subject` or `member` with fewer values than this is more likely a category.
_ROWS_TO_GROUP = 1_000_000
_ALWAYS = 0.98


def is_named_like_a_key(name: str, distinct: int | None, is_number: bool) -> bool:
    """A few small numbers under such a name are more likely a count, or a place in a household."""
    letters = re.sub("[^a-z]", "", name.lower())
    surely = _SURELY_NAMED.fullmatch(letters)
    least = 3 if surely and not is_number else _FEW_PEOPLE
    return bool(surely or _MAYBE_NAMED.fullmatch(letters)) and (distinct is None or distinct >= least)


def scan_constancy(real: Table, keys: Sequence[str], known: Sequence[str], person: str | None) -> list[str]:
    """The columns whose repeats nearly always agree on all the `known` columns, as one person's rows would.

    Where `person` is known, a value that repeats only in one person's rows is no such sign.
    """
    if not keys or not known:
        return []
    hashes = ", ".join(f"if({real.fields[key].slot} is null, null, xxhash64({real.fields[key].sql}))" for key in keys)
    facts = [f"xxhash64({real.fields[key].sql}) as known{place}" for place, key in enumerate(known)]
    owner = f"xxhash64({real.fields[column_key(person)].sql})" if person else "0"
    values = real.frame.selectExpr(f"posexplode(array({hashes})) as (place, value)", f"{owner} as owner", *facts)
    # On a large table some of the values are enough, each with all its rows.
    values = values.where(f"pmod(value, {1 + real.rows * len(keys) // _ROWS_TO_GROUP}) = 0")
    agree = [F.expr(f"cast(min(known{n}) = max(known{n}) as int) as agree{n}") for n in range(len(known))]
    is_shared = "min(owner) != max(owner)" if person else "count(*) > 1"
    repeats = values.groupBy("place", "value").agg(F.expr(f"{is_shared} as is_shared"), *agree).where("is_shared")
    shares = repeats.groupBy("place").agg(F.count("*"), *(F.avg(f"agree{n}") for n in range(len(known))))
    rows = recalled(question(real, [], "constancy", hashes, owner, facts), shares.collect)
    return [keys[place] for place, groups, *agreement in rows if groups >= _FEW_PEOPLE and min(agreement) >= _ALWAYS]
