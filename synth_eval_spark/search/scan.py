"""The distributed neighbour search: queries travel to the searched table's partitions, and their hits are merged."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from synth_eval_spark.arrays import Ints, digest
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.memory import answered, question
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.search.hits import Hits
from synth_eval_spark.search.neighbours import Guesses, Lookup, Nearest, Neighbours, Queries
from synth_eval_spark.search.partition import HITS, search_partition
from synth_eval_spark.search.plan import Search, SearchPlan, Space
from synth_eval_spark.search.queries import batches, draw
from synth_eval_spark.search.sampling import QueryRows
from synth_eval_spark.threads import concurrently

log = logging.getLogger(__name__)

# Queries travel inside the task, which Spark Connect limits to 128 MB and every worker holds a few times over.
QUERY_BYTES = 48 * 2**20
_COMPARISONS_PER_CORE_SECOND = 7e9  # Queries × rows × columns, without pruning; see docs/performance.md.

Answer: TypeAlias = Nearest | pd.DataFrame


def describe_searches(tables: Tables, plan: SearchPlan, settings: Settings) -> list[str]:
    """The size of the work, for the user to see before it starts."""
    queries = {table.id: 0 for table in tables.all}
    comparisons = 0
    for lookup, (space, _) in plan.lookups.items():
        rows = tables[lookup.asked].rows
        asked = rows if settings.queries == "all" else min(rows, settings.queries)
        queries[lookup.searched] += asked
        comparisons += asked * tables[lookup.searched].rows * len(space.axes)
    lines = [
        f"{count:,} queries against all {tables[searched].rows:,} rows of {tables[searched]}"
        for searched, count in queries.items()
        if count
    ]
    minutes = comparisons / _COMPARISONS_PER_CORE_SECOND / 60
    cost = f"{minutes / 60:,.0f} core-hours" if minutes > 120 else f"{max(minutes, 2):.0f} core-minutes"
    return [*lines, f"Up to about {cost} if nothing can be pruned, as on wide tables; usually far less"]


def scan_neighbours(tables: Tables, plan: SearchPlan, settings: Settings, repeats: dict[TableId, int]) -> Neighbours:
    asked = {table.id: table for table in tables.all if any(lookup.asked == table.id for lookup in plan.lookups)}
    most = None if settings.queries == "all" else settings.queries
    drawn = concurrently(
        lambda own: draw(asked[own], plan.keys, plan.encoder, most, settings.seed, repeats.get(own)), asked
    )
    spaces = len({space for space, _ in plan.lookups.values()})
    most_rows = max(QUERY_BYTES // (8 * len(plan.encoder.features) * spaces), 1)
    queries: dict[TableId, list[Queries]] = defaultdict(list)
    answers: dict[Lookup, list[Answer]] = defaultdict(list)
    for batch in batches(asked, plan.keys, plan.encoder, dict(zip(asked, drawn, strict=True)), most_rows):
        for table, rows in batch.items():
            subgroup = np.zeros_like(rows.repeats) if plan.subgroup is None else rows.matrix[plan.subgroup].copy()
            queries[table].append(Queries(rows.repeats, subgroup))
        searched = sorted({(lookup.searched, lookup.aligned) for lookup in plan.lookups if lookup.asked in batch})
        for found in concurrently(partial(_answers, tables, plan, batch), searched):
            for lookup, answer in found.items():
                answers[lookup].append(answer)
    return Neighbours(
        {table: Queries(*_joined(parts, "repeats", "subgroup")) for table, parts in queries.items()},
        {
            lookup: Nearest(*_joined(parts, "distances", "ties"))
            for lookup, parts in answers.items()
            if lookup.secret is None
        },
        {lookup: _guesses(parts) for lookup, parts in answers.items() if lookup.secret is not None},
    )


def _joined(parts: list, *fields: str) -> list[np.ndarray]:
    return [np.concatenate([getattr(part, name) for part in parts]) for name in fields]


def _answers(
    tables: Tables, plan: SearchPlan, batch: dict[TableId, QueryRows], target: tuple[TableId, bool]
) -> dict[Lookup, Answer]:
    """To one batch's searches of one table. `target` says which, and if it is aligned."""
    searched, aligned = target
    table, encoder = tables[searched], plan.aligned[searched] if aligned else plan.encoder
    lookups = [each for each in plan.lookups if (each.searched, each.aligned) == target and each.asked in batch]
    # The search is exact, so what else was asked with a lookup changes none of its scores.
    asked = {each: question(table, plan.keys, encoder, plan.lookups[each], batch[each.asked]) for each in lookups}
    return answered(asked, partial(_search_table, replace(table, remembered=None), encoder, plan, batch))


def _search_table(
    table: Table, encoder: Encoder, plan: SearchPlan, batch: dict[TableId, QueryRows], wanted: list[Lookup]
) -> dict[Lookup, Answer]:
    """All in one pass."""
    shared: dict[Space, list[Lookup]] = defaultdict(list)
    for lookup in wanted:
        shared[plan.lookups[lookup].space].append(lookup)
    searches, places = zip(*(_search(plan, space, lookups, batch) for space, lookups in shared.items()), strict=True)
    count = sum(search.queries.shape[1] for search in searches)
    log.info("Searching all %s rows of %s for the neighbours of %s queries", f"{table.rows:,}", table, f"{count:,}")
    summary = summarise({table: (table, partial(search_partition, encoder, list(searches)))}, plan.keys)[table]
    answers: dict[Lookup, Answer] = {}
    for number, (space, lookups) in enumerate(shared.items()):
        parts = [part.arrays for part in summary.under(HITS.at(number)).values()]
        hits = Hits(searches[number].depth, *map(np.concatenate, zip(*parts, strict=True)))
        for lookup, query in zip(lookups, places[number], strict=True):
            rows = batch[lookup.asked]
            if space.label is None:
                ranks = [hits.at_rank(rank + 1)[query] for rank in range(plan.lookups[lookup].depth)]
                answers[lookup] = Nearest(np.stack(ranks, axis=1), hits.ties()[query])
            else:
                answers[lookup] = _tally(hits, query, rows.matrix[space.label], rows.repeats)
    return answers


def _search(
    plan: SearchPlan, space: Space, lookups: list[Lookup], batch: dict[TableId, QueryRows]
) -> tuple[Search, list[Ints]]:
    """One search for the distinct queries of several lookups, and where each lookup's rows are among them."""
    parts = [batch[lookup.asked].matrix[[axis.feature for axis in space.axes]] for lookup in lookups]
    queries = np.hstack(parts)
    _, first, place = np.unique(digest(list(queries), 0), return_index=True, return_inverse=True)
    depth = max(plan.lookups[lookup].depth for lookup in lookups)
    places = np.split(place, np.cumsum([part.shape[1] for part in parts])[:-1])
    return Search(space.axes, np.ascontiguousarray(queries[:, first]), depth, space.label), places


def _tally(hits: Hits, query: Ints, truth: Ints, repeats: Ints) -> pd.DataFrame:
    """For each cell of the secret: rows that have it, that were guessed to, and both."""
    asked = pd.DataFrame({"query": query, "cell": truth, "repeats": repeats})
    winners = pd.DataFrame(dict(zip(("query", "cell", "credit"), hits.winners(), strict=True)))
    guessed = winners["credit"] * np.bincount(query, repeats, hits.query[-1] + 1)[winners["query"]]
    right = asked.merge(winners, on=["query", "cell"])
    tallies = {
        "actual": asked["repeats"].groupby(asked["cell"]).sum(),
        "guessed": guessed.groupby(winners["cell"]).sum(),
        "right": (right["repeats"] * right["credit"]).groupby(right["cell"]).sum(),
    }
    return pd.DataFrame(tallies).fillna(0.0)


def _guesses(tallies: list) -> Guesses:
    total = pd.concat(tallies).groupby(level=0).sum()
    return Guesses(*(total[name].to_numpy(np.float64) for name in ("actual", "guessed", "right")))
