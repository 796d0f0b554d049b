"""Programs respell what they pass on: missing as "None" or "<NA>", "None" as missing, and true as "t".

Each table is read in real's spellings, so that a copy still matches. Where a table has lost a difference that real
makes, no table keeps it.

A generator may have read real's "None", its words among numbers or its open ends as missing, or written missing as
real's "None". That is assumed if a table lacks the one value and has gained its rows in the other. Both are then
missing in every table, and a warning names the column unless it only lost such a word among numbers. A category is kept
if real has no missing value to confuse it with: the table's missing values are read as that category.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise_each
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.profiling.conventions import contents
from synth_eval_spark.profiling.facts import Facts
from synth_eval_spark.profiling.text_scan import TextProfiles, as_text, with_conventions
from synth_eval_spark.values.canonical import MISSING, Notation
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.labels import KEY_ROWS, count_keys
from synth_eval_spark.values.parsing import OPEN_END, OPEN_START, date_label
from synth_eval_spark.values.text import BLANK_WORDS
from synth_eval_spark.values.text_profile import LONGEST_WORD, MOST_WORDS, TextProfile

BLANK = ""
_OTHER = "\0other"  # Stands for the values of a column that are not listed.
_ENDS = {date_label(end): end for end in (OPEN_START, OPEN_END)}
_COUNTED = {BLANK: MISSING, "0": 0, "1": 1} | _ENDS  # The keys of the values that are counted in a scan.
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)
_MOST_OTHER_ANSWERS = 2  # Such as "unknown". With more, "y" and "n" may be yellow and brown.
_MOST_ANSWER_SPELLINGS = 32
_SURELY_LOST = 5  # A table that should have had so many rows of a value does not lack it by chance.

Rows = Counter[str]  # By folded text.
Respelled = dict[str, str]


@dataclass
class _Reading:
    """How one column is to be read."""

    respelled: dict[TableId, Respelled]
    merged: set[str]  # Real's values that are missing in every table.


def respell(
    tables: Tables, facts: list[Facts], profiles: TextProfiles, warn: Callable[[str], None]
) -> tuple[Tables, TextProfiles, list[Facts]]:
    """Also gives the columns whose real numbers have changed."""
    counted, changed = _count(tables, facts, profiles), []
    opened, profiles = {table.id: table for table in tables.opened}, {name: dict(own) for name, own in profiles.items()}
    for each in facts:
        key, holders = each.key, [table for table in opened.values() if table.has(each.key)]
        texts = {table.id: profiles[table.id].get(key) for table in holders}
        found = {table.id: counted.get((table.id, key), Counter()) for table in holders}
        reading = _blanks(each, holders, texts, found)
        for table in holders:
            truths = _as_reals_truths(*(_answers(opened[n], key, texts[n], found[n]) for n in (REAL, table.id)))
            respelled, own = reading.respelled[table.id] | truths, texts[table.id]
            opened[table.id] = _with_reading(table, each, respelled, reading.merged)
            if own:
                profiles[table.id][key] = own.without(word for word, new in respelled.items() if new == BLANK)
        each.texts = profiles[REAL].get(key)
        changed += [each] * bool(reading.merged & _ENDS.keys())
        if reading.merged & (_ENDS.keys() if each.kind == "numeric" else set(BLANK_WORDS)):
            what = "open ends" if each.kind == "numeric" else "words such as 'None'"
            warn(f"Not every table tells {what} from missing values in column {each.name!r}, so all count as missing.")
    return Tables.of(opened.values()), profiles, changed


def words_among_numbers(facts: Facts) -> list[str]:
    """Real's words in a numeric column, which are values like any other unless they are too many to know."""
    words = facts.texts.words if facts.texts and facts.kind == "numeric" else {}
    return [word for word in words if len(word) < LONGEST_WORD] if len(words) <= MOST_WORDS else []


def _with_reading(table: Table, facts: Facts, respelled: Respelled, merged: set[str]) -> Table:
    field = table.fields[facts.key]
    if any(new != BLANK for new in respelled.values()) and field.type != "string":
        table = as_text(table, facts.key)
    return with_conventions(
        table,
        facts.key,
        respelled=tuple(respelled.items()),
        words=tuple(word for word in words_among_numbers(facts) if word not in merged),
        missing=(*field.conventions.missing, *sorted(merged & _ENDS.keys())),
    )


def _count(tables: Tables, facts: list[Facts], profiles: TextProfiles) -> dict[tuple[TableId, str], Rows]:
    """One scan, of only those columns of which a text profile does not tell enough. Usually there are none."""
    wanted = {table: [each.key for each in facts if _needs_count(table, each, profiles)] for table in tables.opened}
    kernel = partial(count_keys, np.array(list(_COUNTED.values())))
    scans = {table: (table, keys, kernel) for table, keys in wanted.items() if keys}
    counted = {}
    for table, summary in (summarise_each(scans) if scans else {}).items():
        for place, rows in summary.under(KEY_ROWS).items():
            own = Counter(dict(zip(_COUNTED, rows.tolist(), strict=True)))
            counted[table.id, wanted[table][place]] = own + Counter({_OTHER: table.rows - own.total()})
    return counted


def _needs_count(table: Table, facts: Facts, profiles: TextProfiles) -> bool:
    if not table.has(facts.key) or _has_open_ends(facts):
        return table.has(facts.key)
    if facts.key in profiles[table.id]:
        return False
    others = [own[facts.key] for name, own in profiles.items() if facts.key in own and REAL in (name, table.id)]
    has_blank_words = bool(facts.texts and facts.texts.blank_words) or bool(words_among_numbers(facts))
    return has_blank_words or any(_TRUTHS.keys() & own.words.keys() for own in others if facts.kind == "categorical")


def _has_open_ends(facts: Facts) -> bool:
    is_date = facts.kind == "numeric" and facts.holds == "date"
    return bool(is_date and facts.numbers and np.isin(facts.numbers.edges, list(_ENDS.values())).any())


def _blanks(
    facts: Facts, holders: list[Table], texts: dict[TableId, TextProfile | None], counted: dict[TableId, Rows]
) -> _Reading:
    """A word for missing is a value only if real has it."""
    words = [*BLANK_WORDS, *words_among_numbers(facts), *(_ENDS if _has_open_ends(facts) else ())]
    found = {table.id: _rows_of(words, texts[table.id], counted[table.id]) for table in holders}
    real, real_rows = found[REAL], next(table.rows for table in holders if table.id == REAL)
    reading = _Reading({}, set())
    for table in holders:
        unknown = [word for word in found[table.id] if word in BLANK_WORDS and word not in real]
        own = Counter({word: rows for word, rows in found[table.id].items() if word not in unknown})
        own += Counter({BLANK: sum(found[table.id][word] for word in unknown)})
        if facts.kind == "numeric" and (spelled := texts[table.id]):  # There, any word that real lacks is missing.
            listed = sum(rows for word, rows in found[table.id].items() if word not in (BLANK, *_ENDS))
            own += Counter({BLANK: int(spelled.rows[Notation.WORD]) - listed})
        alike = _made_alike(real, own, table.rows / real_rows)
        is_respelled = len(alike) == 2 and BLANK in alike - real.keys() and _can_hold_words(table, facts)
        if is_respelled:  # Real has no missing value, so nothing was lost.
            reading.respelled[table.id] = dict.fromkeys([BLANK, "nan", *unknown], max(alike))
        else:
            reading.respelled[table.id] = dict.fromkeys(unknown, BLANK)
            reading.merged |= alike - {BLANK}
    blanked = dict.fromkeys(sorted(reading.merged.intersection(BLANK_WORDS)), BLANK)
    for name, own_words in reading.respelled.items():
        reading.respelled[name] = {old: blanked.get(new, new) for old, new in own_words.items()} | blanked
    return reading


def _can_hold_words(table: Table, facts: Facts) -> bool:
    field = table.fields[facts.key]
    return facts.kind != "numeric" and (field.type == "string" or contents(field, None, False).mostly == "number")


def _rows_of(words: Iterable[str], texts: TextProfile | None, counted: Rows) -> Rows:
    known = dict(counted)
    if texts:
        known |= texts.words | texts.blank_words | {BLANK: int(texts.rows[Notation.MISSING])}
    return Counter({word: known[word] for word in (BLANK, *words) if known.get(word)})


def _made_alike(real: Rows, own: Rows, scale: float) -> set[str]:
    """Real's values that a table lacks, and the form of missing that has their rows there. Empty if none has."""
    lacking = real.keys() - own.keys()
    gains = {word: own[word] - real[word] * scale for word in (BLANK, *BLANK_WORDS) if word in own}
    if not (lacking and gains):
        return set()
    taker, expected = max(gains, key=gains.__getitem__), sum(real[word] for word in lacking) * scale
    has_their_rows = gains[taker] == expected or (expected >= _SURELY_LOST and gains[taker] >= expected / 2)
    return lacking | {taker} if has_their_rows or taker not in real else set()


def _answers(table: Table, key: str, texts: TextProfile | None, counted: Rows) -> set[str]:
    """A column's folded values, bar those for missing, if they are few enough to be yes and no."""
    if texts is None:
        return counted.keys() - {BLANK}
    if texts.vocabulary is None or len(texts.vocabulary.texts) > _MOST_ANSWER_SPELLINGS:
        return set()
    values = read_column(texts.vocabulary.texts, replace(table.fields[key].conventions, respelled=()))
    assert values.text is not None
    return set(values.text.filter(pa.array(values.key != MISSING)).to_pylist()).difference(BLANK_WORDS)


def _as_reals_truths(real: set[str], own: set[str]) -> Respelled:
    """Only where that accounts for all of a table's values, or a copy under other codes would half match."""
    truths, strange = real & _TRUTHS.keys(), own - real
    spelled = {_TRUTHS[word]: word for word in truths}
    others = real - truths
    is_yes_or_no = len(spelled) == len(truths) and len(others) <= _MOST_OTHER_ANSWERS * (len(truths) == 2)
    if not is_yes_or_no or _OTHER in others or any(_TRUTHS.get(word) not in spelled for word in strange):
        return {}
    pairs = {word: spelled[_TRUTHS[word]] for word in strange}
    # Numbers that are sent as text may gain a point.
    pairs |= {f"{word}.0": new for word, new in pairs.items() if word.isdigit()}
    return pairs if any(_is_a_word(old) or _is_a_word(new) for old, new in pairs.items()) else {}


def _is_a_word(truth: str) -> bool:
    """The others are read as 1 and 0 anyway."""
    return truth.isalpha() and truth not in ("true", "false")
