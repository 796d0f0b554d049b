"""Which neighbour searches a run needs, and the distance that each uses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.table import Tables
from synth_eval_spark.engine.transport import Selection
from synth_eval_spark.families.proximity.alignment import Alignment
from synth_eval_spark.families.proximity.alignment_scan import Alignments
from synth_eval_spark.families.proximity.attacks import KNOWLEDGE
from synth_eval_spark.profiling.subgroups import By, generalisation_of
from synth_eval_spark.search.features import Encoder, Feature
from synth_eval_spark.search.neighbours import Lookup
from synth_eval_spark.search.plan import Axis, SearchPlan, Space
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column, Profile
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
        """The column's feature as the attacker knows it, and the column if that is still a quantity."""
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


def plan_searches(
    tables: Tables,
    profile: Profile,
    entropies: list[float],
    by: By | None,
    settings: Settings,
    use_holdout: bool,
    alignments: Alignments,
) -> SearchPlan:
    columns = profile.columns
    features = _Features(columns)
    every = list(enumerate(columns))
    plain = Space(_axes(every))
    weighted = Space(_axes(every, [1 / entropy if entropy > 0 else 0.0 for entropy in entropies]))
    holdout = tables.holdout if use_holdout else None
    attacked = [(0, other) for other in tables.others] + [(holdout, each) for each in tables.candidates if holdout]
    lookups = {Lookup(0, 0): (plain, 3), Lookup(0, 0, weighted=True): (weighted, 2)}  # The closest is the row itself.
    for other in tables.others:
        lookups |= {Lookup(other, 0): (plain, 2), Lookup(0, other, weighted=True): (weighted, 1)}
    if holdout:
        lookups[Lookup(0, holdout)] = plain, 1
    for candidate in alignments:
        lookups |= {Lookup(asked, candidate, aligned=True): (plain, 1) for asked in {0, holdout or 0}}
    for candidate in tables.candidates:
        lookups[Lookup(0, candidate)] = plain, 1
        if holdout:
            lookups |= {Lookup(candidate, holdout): (plain, 1), Lookup(holdout, candidate): (plain, 1)}
    known = {column.key: features.known(column, settings) for column in profile.named(settings.quasi_identifiers)}
    for secret in profile.named(settings.sensitive):
        label = features.secret(secret)
        quasi_identifiers = [feature for key, feature in known.items() if key != secret.key]
        others: list[tuple[int, Column | None]] = [(place, column) for place, column in every if column is not secret]
        for knowledge, used in zip(KNOWLEDGE, (quasi_identifiers, others), strict=True):
            wanted = Space(_axes(used), label), settings.neighbours
            lookups |= {Lookup(*pair, secret=secret.name, knowledge=knowledge): wanted for pair in attacked}
    subgroup = features.add(by.grouper(features.selection)) if by else None
    identity = tuple(sorted(range(len(columns)), key=lambda place: columns[place].key))
    possible = {lookup: wanted for lookup, wanted in lookups.items() if wanted[0].axes}
    aligned = {candidate: Encoder(features.aligned(own), identity) for candidate, own in alignments.items()}
    return SearchPlan(features.selection.keys, Encoder(tuple(features.all), identity), subgroup, possible, aligned)
