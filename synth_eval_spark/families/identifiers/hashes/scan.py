"""Turn a candidate's digests back into the tokens that they were made from, as far as those are real's or near them.

Real's identifiers are first hashed in every way that the candidate's values suggest. The ways that match more than
chance are then used on the holdout's identifiers and on the decoys too, so that the usual controls apply.
"""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.running import numbered, run_kernel, stacked
from synth_eval_spark.engine.table import MAY_HOLD_IDENTIFIERS, Field, Table
from synth_eval_spark.engine.transport import transform
from synth_eval_spark.families.identifiers.controls import most_of_rare_events
from synth_eval_spark.families.identifiers.hashes import kernel
from synth_eval_spark.families.identifiers.hashes.kernel import COMPARED, END, SHORTEST, Form

_ALARMS = 1e-5  # For each way, column and length.
_WAY = ("candidate", "place", "recipe")
_SPELLINGS = 9  # The most for one value.


@dataclass(frozen=True)
class _Recipe:
    sign: Form  # What a column must show for it to be tried.
    form: Form  # Of its digests.
    sql: str
    bits: int = 64

    def suits(self, forms: int) -> bool:
        # Many ordinary identifiers need 32 bits, but then others of them need more.
        return bool(forms & self.sign) and not (self.sign == Form.UNSIGNED and forms & Form.LONG)


def _numbered(sign: Form, sql: str, bits: int) -> _Recipe:
    return _Recipe(sign, Form.LONG, f"concat(cast({sql} as string), '{END}')", bits)


_IN_HEX = ("md5(text)", "sha1(text)", *(f"sha2(text, {bits})" for bits in (224, 256, 384, 512)))
_AS_STORED = ("text", "number", "try_cast(number as int)")  # Spark hashes each type in its own way.
_RECIPES = (
    *(_Recipe(Form.HEX, Form.HEX, f"substr({each}, 1, {COMPARED})") for each in _IN_HEX),
    *(
        _Recipe(Form.BASE64, Form.BASE64, f"lower(base64(unhex(substr({each}, 1, {COMPARED * 3 // 2}))))")
        for each in _IN_HEX
    ),
    *(_numbered(Form.HUGE, f"nullif(xxhash64({each}), 42)", 64) for each in _AS_STORED),  # Null hashes to 42.
    *(_numbered(Form.NEGATIVE, f"nullif(hash({each}), 42)", 32) for each in _AS_STORED),
    _numbered(Form.UNSIGNED, "crc32(text)", 32),
)


def unhashed(
    people: list[Table], keys: list[str], candidates: list[Table], forms: list[dict[str, int]]
) -> DataFrame | None:
    """Stems and endings by candidate and place, if any of the digests are of the identifiers `keys`.

    `people` is real, and then any holdout. `forms` has each candidate's columns that may hold digests, in the order of
    their places.
    """
    tried = [n for n, each in enumerate(_RECIPES) if any(map(each.suits, (f for own in forms for f in own.values())))]
    if not tried:
        return None
    offered = numbered(map(_digests, candidates, forms), "candidate").distinct()
    hits = _matched(offered, _dictionary(people[:1], keys, tried, with_decoys=False))
    counted = hits.groupBy(*_WAY, F.length("digest").alias("length")).count().collect()
    pairs = [table.rows * people[0].rows * len(keys) * _SPELLINGS for table in candidates]
    sure = {tuple(row[:3]) for row in counted if _is_many(row["count"], pairs[row.candidate], row.recipe, row.length)}
    if not sure:
        return None
    found = _matched(offered, _dictionary(people, keys, sorted({recipe for *_, recipe in sure}), with_decoys=True))
    return found.where(
        F.concat_ws(" ", *(F.col(each).cast("string") for each in _WAY)).isin(
            [" ".join(map(str, each)) for each in sorted(sure)]
        )
    )


def may_be_digests(forms: int) -> bool:
    return any(each.suits(forms) for each in _RECIPES)


def _is_many(found: int, pairs: float, recipe: int, length: int) -> bool:
    """More than the short digests of different values that agree by accident. A character has four bits or more."""
    used = _RECIPES[recipe]
    return found > most_of_rare_events(pairs / 2 ** (used.bits if used.form == Form.LONG else 4 * length), _ALARMS)


def _digests(table: Table, forms: dict[str, int]) -> DataFrame:
    if not forms:
        return table.frame.sparkSession.createDataFrame([], kernel.DIGEST_SCHEMA)
    return transform(table, list(forms), partial(kernel.digests, list(forms.values())), kernel.DIGEST_SCHEMA)


def _dictionary(people: list[Table], keys: list[str], recipes: list[int], with_decoys: bool) -> DataFrame:
    frames = []
    for table in people:
        fields = [table.fields[key] for key in keys if table.has(key)]
        if fields:
            stored = table.frame.selectExpr(*(f"{_as_stored(each)} as {each.slot}" for each in fields))
            spell = partial(kernel.spellings, [each.conventions for each in fields], with_decoys)
            frames.append(run_kernel(stored, spell, kernel.SPELLING_SCHEMA))
    made = ", ".join(f"{n}, {int(_RECIPES[n].form)}, {_RECIPES[n].sql}" for n in recipes)
    rows = stacked(frames).selectExpr("stem", "endings", f"stack({len(recipes)}, {made}) as (recipe, form, whole)")
    return rows.where("whole is not null")


def _as_stored(field: Field) -> str:
    """A scan's usual values are trimmed and in lower case, which changes their hashes."""
    return field.sql if field.type in (*MAY_HOLD_IDENTIFIERS, "float") else f"cast({field.sql} as string)"


def _matched(offered: DataFrame, dictionary: DataFrame) -> DataFrame:
    own, known = (
        frame.withColumn("start", F.expr(f"concat(cast(form as string), substr({name}, 1, {SHORTEST}))")).drop("form")
        for frame, name in ((offered, "digest"), (dictionary, "whole"))
    )
    # Spark can't know the size of a kernel's output, and must not collect a side that it takes to be small.
    return known.join(own.hint("merge"), "start").where("startswith(whole, digest)")
