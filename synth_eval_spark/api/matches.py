"""Go back to the candidates for the rows that the families suspect."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.engine.fetching import collect_arrow, rows_with
from synth_eval_spark.engine.table import Field, Table
from synth_eval_spark.families.base import Prepared, Suspects
from synth_eval_spark.families.scoring import Scanned
from synth_eval_spark.model.record import Candidate
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.text import WORDS_IN_A_PHRASE

_ADDED = _CANDIDATE, _RANK, _AGREEING = "candidate", "rank", "agreeing_columns"
_MOST_VARIANTS = 5  # Of a row, in the columns that are not compared. A candidate may hold it under a million ids.


def suspect_rows(run: Prepared, scanned: list[Scanned[Any]], verdicts: dict[str, Candidate]) -> pa.Table:
    parts = []
    for table in run.tables.candidates:
        has_failed = verdicts[table.id.name].verdict == "fail"
        suspects = [one for each in scanned for one in each.family.suspects(each.found, table.id, has_failed)]
        parts.append(_rows_of(table, [each for each in suspects if len(each.digests)], _shown(table, run.profile)))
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


def _rows_of(table: Table, suspects: list[Suspects], shown: list[tuple[Field, str]]) -> pa.Table:
    fields = [field for field, _ in shown]
    own = (f"{each.name} (own)" if column_key(each.name) in _ADDED else each.name for each in fields)
    names = [_CANDIDATE, *own, _RANK, _AGREEING]
    if not suspects:
        return pa.table({name: pa.nulls(0) for name in names})
    all_keys = dict.fromkeys(each.keys for each in suspects)
    rows = pa.concat_tables([_fetch(table, keys, suspects, [sql for _, sql in shown]) for keys in all_keys])
    agreeing = _in_order(rows, suspects)
    rows = rows.take(list(agreeing))
    columns = [pa.array([table.id.name] * len(rows)), *(rows[each.slot] for each in fields)]
    return pa.table([*columns, np.arange(1, len(rows) + 1), list(map(", ".join, agreeing.values()))], names)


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
    agreeing: dict[int, dict[str, None]] = defaultdict(dict)
    for each in suspects:
        for digest, names in zip(each.digests.tolist(), each.agreeing, strict=True):
            for content in sorted(contents[digest]):
                agreeing[places[content]] |= dict.fromkeys(names)
    return agreeing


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
