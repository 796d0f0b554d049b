"""Share the families out among a run's tables. With `person`, privacy is measured on a table of people."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.base import Family, Prepared
from synth_eval_spark.families.registry import FAMILIES
from synth_eval_spark.model.roles import REAL
from synth_eval_spark.people.arranging import Arranged, arrange
from synth_eval_spark.people.checking import check_census
from synth_eval_spark.people.layout import Source
from synth_eval_spark.people.person_tables import person_tables
from synth_eval_spark.people.rows import MAIN
from synth_eval_spark.profiling.matching import Matching
from synth_eval_spark.profiling.subgroups import By, find_subgroups
from synth_eval_spark.secrecy.suppression import rows_of_enough_people
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """One table of each role, for some of the families to scan."""

    run: Prepared
    matching: Matching | None  # None for the table of people, which is made from the others.

    @property
    def has_a_row_for_each_person(self) -> bool:
        return self.run.part is None

    @property
    def families(self) -> list[Family[Any]]:
        settings, counted = self.run.settings, "people" if self.has_a_row_for_each_person else "rows"
        suited = (each for each in FAMILIES if (each.counts == counted if settings.person else not each.needs_person))
        return [each for each in suited if each.is_among(settings.only) and each.has_work(self.run.profile)]


def into_parts(given: list[tuple[Prepared, Matching]], settings: Settings, kept: ExitStack) -> list[Part]:
    """The last has a row for each person. Frames are kept on the executors until `kept` closes."""
    parts = _by_person(given, settings, kept) if settings.person else [Part(*given[MAIN])]
    for part in parts:
        for family in part.families:
            family.check(part.run)
    return parts


def _by_person(given: list[tuple[Prepared, Matching]], settings: Settings, kept: ExitStack) -> list[Part]:
    log.info("Bringing each person's rows together")
    runs, warn = [run for run, _ in given], given[MAIN][0].warn
    sources = list(map(_source, runs))
    generalised = set(map(column_key, settings.generalise))
    arranged = arrange(sources, [run.tables for run in runs], generalised, settings.bins, kept)
    check_census(arranged, settings, warn)
    tables, profile = person_tables(arranged, settings, kept)
    by = find_subgroups(tables.real, profile.named((settings.by,))[0], settings) if settings.by else None
    rows = [Part(_of_rows(run, arranged, part, by), matching) for part, (run, matching) in enumerate(given)]
    return [*rows, Part(Prepared(tables, profile, by, settings, warn, arranged), None)]


def _source(run: Prepared) -> Source:
    return Source(run.tables.real.link, run.profile, run.settings)


def _of_rows(run: Prepared, arranged: Arranged, part: int, by: By | None) -> Prepared:
    profile, tally = run.profile, arranged.census[REAL].tallies[part]

    def counted(place: int, column: Column) -> Column:
        enough = rows_of_enough_people(column, arranged.people_in_cells(part, place), run.settings.min_cell)
        repeats = tally.rows / tally.people if arranged.layout.is_own(part, place) else 1
        return replace(column, min_rows=min(enough, profile.min_rows), rows_for_a_person=repeats)

    columns = [counted(*each) for each in enumerate(profile.columns)]
    # A linked table's keys are the main table's, which are looked for in every table.
    is_repeated = part != MAIN and tally.orphans == tally.keyless
    key = column_key(run.settings.person or "")
    identifiers = [column for column in profile.identifiers if not (is_repeated and column.key == key)]
    profile = replace(profile, columns=columns, identifiers=identifiers, clustering=tally.clustering)
    return replace(run, profile=profile, by=by if part == MAIN else None, people=arranged, part=part)
