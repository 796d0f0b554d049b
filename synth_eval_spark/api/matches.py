"""Go back to the candidates for the rows that the families suspect."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.config.people import only_grouping
from synth_eval_spark.config.person_key import parts_of
from synth_eval_spark.engine.fetching import collect_arrow, rows_with
from synth_eval_spark.engine.table import Field, Table
from synth_eval_spark.errors import printable
from synth_eval_spark.families.base import Suspects
from synth_eval_spark.families.scoring import Scanned
from synth_eval_spark.model.record import Check
from synth_eval_spark.people.arranging import Arranged
from synth_eval_spark.people.fetching import MOST_ROWS_LISTED, ids_behind, rows_of_people
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.text import WORDS_IN_A_PHRASE

log = logging.getLogger(__name__)
_ADDED = _CANDIDATE, _RANK, _AGREEING = "candidate", "rank", "agreeing_columns"
_TABLE = "from_table"
_MOST_VARIANTS = 5  # Of a row, in the columns that are not compared. A candidate may hold it under a million ids.


Lister = Callable[[Table, list[Suspects]], pa.Table]  # From a candidate's suspects to the rows to write.


def suspect_rows(candidates: list[Table], lister: Lister, scanned: list[Scanned[Any]], checks: list[Check]) -> pa.Table:
    parts = []
    for table in candidates:
        own = (each for each in checks if each.candidate == table.id.name)
        failed = {each.metric: each.limit for each in own if each.outcome == "fail"}
        suspects = (one for each in scanned for one in each.family.suspects(each.found, table.id, failed))
        parts.append(lister(table, [each for each in suspects if len(each.digests)]))
        if failed and not len(parts[-1]):
            log.warning("`matches` lists no rows of %s: none stands out, or all are kept back.", printable(str(table)))
    return _stacked(parts)


def _shown(table: Table, profile: Profile) -> list[tuple[Field, str]]:
    """The SQL of each column to list. Free text is never shown, even in a column that was not examined for it."""
    texts, compared = ({column.key for column in columns} for columns in (profile.texts, profile.columns))
    sentence = rf"r'\S+(\s+\S+){{{WORDS_IN_A_PHRASE - 1}}}'"
    shown = []
    for key, field in table.fields.items():
        if field.type and key not in texts:
            blanked = f"if({field.slot} rlike {sentence}, null, {field.slot}) as {field.slot}"
            shown.append((field, blanked if field.type == "string" and key not in compared else field.slot))
    return shown


def list_rows(profile: Profile, table: Table, suspects: list[Suspects]) -> pa.Table:
    shown = _shown(table, profile)
    fields = [field for field, _ in shown]
    names = [_CANDIDATE, *map(_name, fields), _RANK, _AGREEING]
    if not suspects:
        return pa.table({name: pa.nulls(0) for name in names})
    all_keys = dict.fromkeys(each.keys for each in suspects)
    rows = pa.concat_tables([_fetch(table, keys, suspects, [sql for _, sql in shown]) for keys in all_keys])
    agreeing = _in_order(rows, suspects)
    rows = rows.take(pa.array(list(agreeing), pa.int64()))
    columns = [pa.repeat(table.id.name, len(rows)), *(rows[each.slot] for each in fields)]
    labels = pa.array(map(", ".join, agreeing.values()), pa.string())
    return pa.table([*columns, np.arange(1, len(rows) + 1), labels], names)


def _fetch(table: Table, keys: tuple[str, ...], suspects: list[Suspects], shown: list[str]) -> pa.Table:
    """Each distinct row once, with its `digest` over the keys, and a hash of its whole `content`."""
    rows = rows_with(table, keys, np.concatenate([each.digests for each in suspects if each.keys == keys]))
    content = f"xxhash64(to_json(struct({', '.join(each.slot for each in table.fields.values() if each.type)})))"
    distinct = rows.selectExpr("digest", f"{content} as content", *shown).distinct()
    numbered = distinct.selectExpr("*", "row_number() over (partition by digest order by content) as variant")
    return collect_arrow(numbered.where(f"variant <= {_MOST_VARIANTS}"))


def _in_order(rows: pa.Table, suspects: list[Suspects]) -> dict[int, dict[str, None]]:
    """The places of the rows to list, and their agreeing columns. One that is suspect in several ways comes once."""
    contents, places = defaultdict(set), {}
    for place, row in enumerate(rows.select(["digest", "content"]).to_pylist()):
        contents[row["digest"]].add(row["content"])
        places[row["content"]] = place
    by_digest = {digest: [places[content] for content in sorted(own)] for digest, own in contents.items()}
    return _to_list(suspects, lambda _: by_digest)


def _to_list(
    suspects: list[Suspects], behind: Callable[[Suspects], dict[int, list[int]]]
) -> dict[int, dict[str, None]]:
    """`behind` gives the rows or people that have each digest."""
    agreeing: dict[int, dict[str, None]] = defaultdict(dict)
    kept_back: set[int] = set()
    for each in suspects:
        found, digests = behind(each), each.digests.tolist()
        if each.are_kept_back:
            kept_back.update(one for digest in digests for one in found.get(digest, ()))
            continue
        for digest, names in zip(digests, each.agreeing, strict=True):
            for one in found.get(digest, ()):
                agreeing[one] |= dict.fromkeys(names)
    return {one: names for one, names in agreeing.items() if one not in kept_back}


def list_people(people: Arranged, table: Table, suspects: list[Suspects]) -> pa.Table:
    """All the rows of each suspect person, from the main table and then from each linked one."""
    agreeing = _to_list(suspects, lambda each: ids_behind(table, each.keys, each.digests, _MOST_VARIANTS))
    labels, parts = pa.array(map(", ".join, agreeing.values()), pa.string()), []
    suspected = np.array(list(agreeing), np.int64)
    has_a_real_key = np.isin(suspected, people.in_the_pool(suspected))
    for part, source in enumerate(people.layout.sources):
        given, grouping = people.tables[part][table.id], only_grouping(source.settings)
        joined = source.person if parts_of(source.person) else None  # No table has this column of its own.
        shown = [(field, sql) for field, sql in _shown(given, source.profile) if field.name != joined]
        rows = rows_of_people(given, source, suspected, [sql for _, sql in shown])
        if len(rows) == MOST_ROWS_LISTED:
            log.warning("`matches` lists only the first %s rows of %s.", f"{len(rows):,}", printable(str(given)))
        own = {_name(field): rows[field.slot] for field, _ in shown}
        leading = {_CANDIDATE: table.id.name} | ({_TABLE: source.link or "people"} if len(people.tables) > 1 else {})
        ranks = rows["rank"].cast(pa.int64())
        for key in (_name(field) for field, _ in shown if len(rows) and column_key(field.name) in grouping):
            own[key] = pc.if_else(has_a_real_key[ranks.to_numpy()], None, own[key])
        trailing = {_RANK: pc.add(ranks, 1), _AGREEING: labels.take(ranks)}
        parts.append(pa.table({name: pa.repeat(text, len(rows)) for name, text in leading.items()} | own | trailing))
    return _stacked(parts).sort_by(_RANK)


def _name(field: Field) -> str:
    return f"{field.name} (own)" if column_key(field.name) in _ADDED else field.name


def _stacked(parts: list[pa.Table]) -> pa.Table:
    """A column is text if the candidates store it in different types, and empty for one that lacks it."""
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for part in parts for field in part.schema):
        types.setdefault(field.name, set()).update({field.type} - {pa.null()})
    columns = {}
    for name in sorted(types, key=lambda name: name in (_RANK, _AGREEING)):
        kind = types[name].pop() if len(types[name]) == 1 else pa.string()
        own = (part[name] if name in part.column_names else pa.chunked_array([pa.nulls(len(part))]) for part in parts)
        columns[name] = pa.chunked_array([chunk for each in own for chunk in pc.cast(each, kind).chunks], kind)
    return pa.table(columns)
