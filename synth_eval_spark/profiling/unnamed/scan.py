"""Where `person` is not given: look for people who have several rows all the same, and count the busiest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.fetching import collect_arrow
from synth_eval_spark.engine.memory import question, recalled
from synth_eval_spark.engine.table import MAY_HOLD_IDENTIFIERS, Field, Table
from synth_eval_spark.profiling.facts import IDENTIFIER_SHARE, Facts
from synth_eval_spark.profiling.key_names import Meaning, meaning_of
from synth_eval_spark.profiling.unnamed.search import EMPTY, FEWEST_PEOPLE, SampledColumn, find_key
from synth_eval_spark.values.parsing import column_key

_SAMPLE_ROWS, _MOST_SAMPLE_ROWS = 12_000, 200_000
_MOST_PARTS, _MOST_COLUMNS, _MOST_SAMPLES = 10, 40, 3
_FEWEST_VALUES_SAMPLED = 5
_PARTS: tuple[Meaning, ...] = ("person", "line", "household", "place")


@dataclass(frozen=True)
class UndeclaredKey:
    key: tuple[str, ...] = ()  # The names of its columns, if they are surely a person's.
    min_rows: int = 1


def scan_unnamed(real: Table, facts: list[Facts], settings: Settings) -> UndeclaredKey:
    parts = _likely_parts(facts)
    if not _could_be_a_key(parts):
        return UndeclaredKey()
    known, keys = set(map(column_key, settings.quasi_identifiers)), {each.key for each in parts}
    others = sorted((each for each in facts if each.key not in keys), key=lambda each: _worth(each, known))
    read = keys | {each.key for each in others[: _MOST_COLUMNS - len(parts)]}
    sampled = [each for each in facts if each.key in read]
    columns = [SampledColumn(_meaning(each), each.key in keys, each.key in known) for each in sampled]
    samples = _samples(real, sampled, parts)
    asked = question(real, [each.key for each in sampled], columns, [(each.key, _values(each)) for each in parts])
    finds = recalled(asked, lambda: list(filter(None, (find_key(codes, columns) for codes in samples))))
    if (found := max(finds, key=lambda each: each.is_sure, default=None)) is None:
        return UndeclaredKey()
    key = [sampled[place] for place in found.places]
    names = tuple(each.name for each in key) if found.is_sure else ()
    return UndeclaredKey(names, 1 + _rows_of_the_busiest(real, key, settings.min_cell - 1))


def _meaning(facts: Facts) -> Meaning | None:
    """A date that is not a birth's may be a step in time."""
    named = meaning_of(facts.name)
    return "step" if facts.holds == "date" and named != "trait" else named


def _likely_parts(facts: list[Facts]) -> list[Facts]:
    """Those with telling names, and then those nearest to either end of the table, where keys are put."""

    def rank(place: int) -> tuple[int, int]:
        meaning = _meaning(labels[place])
        return _PARTS.index(meaning) if meaning in _PARTS else len(_PARTS), min(place, 2 * (len(labels) - place))

    labels = list(filter(_may_be_a_part, facts))
    return [labels[place] for place in sorted(range(len(labels)), key=rank)[:_MOST_PARTS]]


def _may_be_a_part(facts: Facts) -> bool:
    meaning = _meaning(facts)
    repeats = facts.distinct is None or 1 < facts.distinct < IDENTIFIER_SHARE * facts.present
    is_label = facts.is_label and facts.kind != "text" and facts.holds != "boolean"
    return is_label and repeats and (meaning in _PARTS or (meaning is None and not facts.declared))


def _values(facts: Facts) -> int:
    """`distinct` is None only if there are thousands."""
    return facts.distinct or facts.present


def _could_be_a_key(parts: list[Facts]) -> bool:
    """A few words from a list, such as a region and a smoking status, number no one. This spares them a scan."""
    has_numbers = any(each.is_whole or _values(each) >= FEWEST_PEOPLE for each in parts)
    return has_numbers and prod(map(_values, parts)) >= FEWEST_PEOPLE


def _worth(facts: Facts, known: set[str]) -> tuple[bool, bool]:
    """The least comes first."""
    return _meaning(facts) not in ("trait", "step"), facts.key not in known


def _samples(real: Table, sampled: Sequence[Facts], parts: list[Facts]) -> Iterator[Ints]:
    """Hashes of values. A sample of a large table has all the rows of some values of one part, to keep people whole."""
    fields = {each.key: real.fields[each.key] for each in sampled}
    hashes = real.frame.selectExpr(*map(_hash, fields.values()))
    frames = [hashes] if real.rows < 2 * _SAMPLE_ROWS else []
    for part in () if frames else _sampled_by(parts):
        one_in, slot = min(real.rows // _SAMPLE_ROWS, _values(part) // _FEWEST_VALUES_SAMPLED), fields[part.key].slot
        if real.rows <= one_in * _MOST_SAMPLE_ROWS:
            chosen = hashes.where(f"{slot} != {EMPTY} and pmod({slot}, {one_in}) = 0")
            frames.append(chosen.orderBy(slot, *hashes.columns).limit(_MOST_SAMPLE_ROWS))
    for rows in map(collect_arrow, frames):
        if len(rows):
            yield np.column_stack([column.to_numpy() for column in rows.columns])


def _hash(field: Field) -> str:
    """The embedded engine can't hash a duration, but both engines can write any value as text."""
    value = field.sql if field.type in MAY_HOLD_IDENTIFIERS else f"string({field.sql})"
    return f"if({field.slot} is null, {EMPTY}, xxhash64({value})) as {field.slot}"


def _sampled_by(parts: list[Facts]) -> list[Facts]:
    many = (each for each in parts if _values(each) >= FEWEST_PEOPLE)
    return list(many)[:_MOST_SAMPLES]


def _rows_of_the_busiest(real: Table, key: list[Facts], people: int) -> int:
    slots = [real.fields[each.key].slot for each in key]
    counts = real.frame.dropna(subset=slots).groupBy(*slots).count()
    busiest = counts.orderBy(F.desc("count")).select("count").limit(people)
    return sum(row[0] for row in recalled(question(real, [], "busiest", slots, people), busiest.collect))
