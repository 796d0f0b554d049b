"""Which neighbour searches a run needs, and the distance that each uses."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.engine.transport import Selection
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.proximity.alignment_scan import Alignments
from synth_eval_spark.families.proximity.attacks import KNOWLEDGE
from synth_eval_spark.families.proximity.kernel import Alignment
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.profiling.subgroups import generalisation_of
from synth_eval_spark.search.features import Encoder, Feature
from synth_eval_spark.search.neighbours import Lookup
from synth_eval_spark.search.plan import Axis, SearchPlan, Space, Wanted
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import Grouper, Recoding, View


class _Features:
    def __init__(self, columns: list[Column]) -> None:
        self.selection = Selection([column.key for column in columns])
        self.all: list[Feature | Grouper] = [
            Feature(self.selection.view(column.key), column.kind == "numeric") for column in columns
        ]

    def add(self, feature: Feature | Grouper) -> int:
        self.all.append(feature)
        return len(self.all) - 1

    def known(self, column: Column, settings: Settings) -> tuple[int, Column | None]:
        """The column's feature as the attacker knows it, and the column itself if that feature is still numeric."""
        view = self.selection.view(column.key, generalisation_of(column, settings))
        numeric = column.kind == "numeric" and not isinstance(view.generalisation, Recoding)
        return self.add(Feature(view, numeric)) if view.generalisation else view.position, column if numeric else None

    def aligned(self, alignments: dict[int, Alignment]) -> tuple[Feature | Grouper, ...]:
        return tuple(
            replace(feature, view=View(place, alignments[place])) if place in alignments else feature
            for place, feature in enumerate(self.all)
        )

    def secret(self, column: Column) -> int:
        view = self.selection.view(column.key)
        return self.add(Feature(view, cells=column.cells)) if isinstance(column.cells, NumberCells) else view.position


def _axes(features: Sequence[tuple[int, Column | None]], weights: Sequence[float] | None = None) -> tuple[Axis, ...]:
    weights = weights or [1.0] * len(features)
    axes = []
    for (feature, column), weight in zip(features, weights, strict=True):
        edges = column.cells.edges if column and isinstance(column.cells, NumberCells) else np.empty(0)
        low, span = (float(edges[0]), float(edges[-1] - edges[0])) if len(edges) else (0.0, 0.0)
        if weight:
            axes.append(Axis(feature, weight / sum(weights), low, span))
    return tuple(axes)


def plan_searches(run: Prepared, entropies: list[float], use_holdout: bool, alignments: Alignments) -> SearchPlan:
    columns = run.profile.columns
    features, every = _Features(columns), list(enumerate(columns))
    plain = Space(_axes(every))
    weighted = Space(_axes(every, [1 / entropy if entropy > 0 else 0.0 for entropy in entropies]))
    # Within real, a row's closest is itself.
    lookups = {Lookup(REAL, REAL): Wanted(plain, 3), Lookup(REAL, REAL, weighted=True): Wanted(weighted, 2)}
    for other in (table.id for table in run.tables.others):
        lookups |= {Lookup(other, REAL): Wanted(plain, 2), Lookup(REAL, other, weighted=True): Wanted(weighted, 1)}
    controls = [HOLDOUT] if use_holdout else []
    candidates = [table.id for table in run.tables.candidates]
    closest = [Lookup(REAL, searched) for searched in (*controls, *candidates)]
    closest += [Lookup(asked, candidate, aligned=True) for candidate in alignments for asked in (REAL, *controls)]
    for holdout, candidate in product(controls, candidates):
        closest += [Lookup(candidate, holdout), Lookup(holdout, candidate)]
    lookups |= dict.fromkeys(closest, Wanted(plain, 1))
    for view, places in run.profile.views.items():
        wanted = Wanted(Space(_axes([every[place] for place in places])), 1)
        asking = product((REAL, HOLDOUT) if use_holdout else (), candidates)
        lookups |= {Lookup(asked, candidate, view=view): wanted for asked, candidate in asking}
    attacked = [(REAL, table.id) for table in run.tables.others] + list(product(controls, candidates))
    lookups |= _attribute_lookups(run, features, attacked)
    subgroup = features.add(run.by.grouper(features.selection)) if run.by else None
    identity = tuple(sorted(range(len(columns)), key=lambda place: columns[place].key))
    possible = {lookup: wanted for lookup, wanted in lookups.items() if wanted.space.axes}
    aligned = {candidate: Encoder(features.aligned(own), identity) for candidate, own in alignments.items()}
    return SearchPlan(features.selection.keys, Encoder(tuple(features.all), identity), subgroup, possible, aligned)


def _attribute_lookups(
    run: Prepared, features: _Features, attacked: list[tuple[TableId, TableId]]
) -> dict[Lookup, Wanted]:
    """`attacked` pairs the people whose secrets are guessed with the table that the guesses come from."""
    profile, settings = run.profile, run.settings
    lookups: dict[Lookup, Wanted] = {}
    known = {column.key: features.known(column, settings) for column in profile.named(settings.quasi_identifiers)}
    for secret in profile.named(settings.sensitive):
        label = features.secret(secret)
        quasi_identifiers = [feature for key, feature in known.items() if key != secret.key]
        others: list[tuple[int, Column | None]] = [
            (place, each) for place, each in enumerate(profile.columns) if secret.key not in (each.key, each.made_from)
        ]
        for knowledge, used in zip(KNOWLEDGE, (quasi_identifiers, others), strict=True):
            wanted = Wanted(Space(_axes(used), label), settings.neighbours)
            lookups |= {Lookup(*pair, secret=secret.name, knowledge=knowledge): wanted for pair in attacked}
    return lookups


def entropy(cells: Classes) -> float:
    """Of the real column. ε-identifiability weighs a column by its inverse."""
    filled = cells.real > 0
    shares = cells.real[filled] / cells.real_rows
    return float(-(shares * np.log(shares)) @ cells.count[filled])
