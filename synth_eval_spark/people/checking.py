"""Whether the tables can be read as people, and what to say of the rows that can't."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from pyspark.sql import DataFrame

from synth_eval_spark.config.linked import NO_NESTING
from synth_eval_spark.config.person_key import parts_of
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.person_keys import with_ids
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.people.arranging import Arranged
from synth_eval_spark.people.census import Tally
from synth_eval_spark.people.keying import MOST_IN_A_HOUSEHOLD, Link
from synth_eval_spark.people.layout import Source
from synth_eval_spark.people.rows import MAIN
from synth_eval_spark.profiling.key_names import meaning_of
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.values.parsing import column_key

_SOME_DO_CHANGE = 0.25  # Of the people with several rows: far more than slips explain, and half of pairs of strangers.
_AGE = re.compile("(?<![a-z])age(?!n)|birth")
_FEW_REPEAT = 0.05  # Where fewer of the people have several rows, those are slips in the key.


def require_an_order(profile: Profile, settings: Settings) -> None:
    for column in profile.columns + profile.identifiers:
        if column.key == column_key(settings.order or "") and column.holds not in ("number", "date", "time"):
            raise InputError(
                f"`order` names {column.name!r}, which does not hold numbers, dates or times. Name another column, or "
                "set the reader option `date_format`."
            )


def without_the_others(
    opened: Mapping[Link, Tables], kept: Tables, options: Mapping[Link, Settings]
) -> dict[Link, Tables]:
    """`kept` is the main table after `where`. The people whom it leaves out take their linked rows with them."""
    main, filtered = options[None], {None: kept} | {link: tables for link, tables in opened.items() if link}
    for link in filter(None, opened) if main.where else ():
        tables = (each for each in opened[link].of_people if any(each.id == other.id for other in kept.of_people))
        filtered[link] = Tables.of(_of_those_kept(each, options[link], opened[None], kept, main) for each in tables)
    return filtered


def _of_those_kept(table: Table, settings: Settings, everyone: Tables, kept: Tables, main: Settings) -> Table:
    before, after = (_with_ids(each[table.id], main).select("_person") for each in (everyone, kept))
    left_out = before.join(after.hint("merge"), "_person", "left_anti").hint("merge")
    frame = _with_ids(table, settings).join(left_out, "_person", "left_anti").select(*table.frame.columns)
    if not (rows := frame.count()):
        raise InputError(f"`where` leaves no rows of {table}. Check the condition; text in it is case-sensitive.")
    return replace(table, frame=frame, input=replace(table.input, rows=rows))


def _with_ids(table: Table, settings: Settings) -> DataFrame:
    return with_ids(table, [settings.person or ""], settings.missing)


def check_census(arranged: Arranged, settings: Settings, warn: Callable[[str], None]) -> Reason | None:
    def some(count: int) -> str:
        return f"{count:,}" if count >= settings.min_cell else "a few"

    key = arranged.layout.sources[MAIN].person
    if not any(source.columns for source in arranged.layout.sources):
        raise InputError(
            "Every column of every table is a key or an identifier. Declare those that are not in `kinds`."
        )
    for main in arranged.tables[MAIN].of_people:
        census = arranged.census[main.id]
        if settings.linked and census.repeated_keys:
            raise InputError(
                f"With `linked`, {main} should have one row for each person, but {some(census.repeated_keys)} keys in "
                f"{key!r} are repeated (case, space and leading zeros don't count). Remove the repeats, "
                "or list this table in `linked` too, under a table of the distinct people."
            )
        if keyless := census.tallies[MAIN].keyless:
            lack = "lack all or part of" if parts_of(key) else "have no"
            warn(f"In {main}, {some(keyless)} rows {lack} {key!r}. Each distinct one is taken for a person.")
        for part in range(1, len(census.tallies)):
            _check_orphans(arranged, part, main, some, warn)
    doubt = not_one_person(arranged.layout.sources[MAIN], arranged.census[REAL].tallies[MAIN])
    if not doubt:
        _warn_of_varying(arranged, settings, warn)
    return doubt


def _check_orphans(
    arranged: Arranged, part: int, main: Table, some: Callable[[int], str], warn: Callable[[str], None]
) -> None:
    tally, table = arranged.census[main.id].tallies[part], arranged.given(part, main.id)
    if table is None:
        warn(
            f"Only the main table is compared for {main}, since `linked.{arranged.layout.sources[part].link}` has none."
        )
    elif tally.orphans == tally.rows and main.id.role in ("real", "holdout"):
        raise InputError(
            f"No key in {table} is in {main}. Check that `linked.{table.link}.person` names the person's key, written "
            f"as the main table writes it. {NO_NESTING}"
        )
    elif tally.orphans:
        warn(f"In {table}, {some(tally.orphans)} rows belong to no one in the main table.")


def _warn_of_varying(arranged: Arranged, settings: Settings, warn: Callable[[str], None]) -> None:
    named = {column_key(name) for name in (*settings.quasi_identifiers, *settings.sensitive, settings.by or "")}
    varying = [
        column.name
        for source, tally in zip(arranged.layout.sources, arranged.census[REAL].tallies, strict=True)
        for place, column in enumerate(source.columns)
        if column.key in named and not tally.describes_the_person(place)
    ]
    if varying:
        warn(f"People have several values of {listed(varying)}. Each person is taken to have that of their first row.")


def not_one_person(source: Source, tally: Tally) -> Reason | None:
    """Whether real's key puts strangers together, as a number within a cluster does. A household may stand as one."""
    columns = list(enumerate(source.columns))
    changing = [column for place, column in columns if tally.differing[place] > _SOME_DO_CHANGE * tally.several]
    has_its_own = any(tally.describes_the_person(place) and tally.unusual[place] for place, _ in columns)
    is_small = tally.rows <= MOST_IN_A_HOUSEHOLD * tally.people or meaning_of(source.person) == "household"
    if tally.several < _FEW_REPEAT * tally.people or (has_its_own and is_small):
        return None
    known = source.profile.named(source.settings.quasi_identifiers)
    signs = [each.name for each in changing if meaning_of(each.name) == "trait"]
    all_change = {each.key for each in known} <= {each.key for each in changing}
    # Where a user's trips start and end changes too. Under a person's name for the key, only an age tells strangers.
    may_be_events = meaning_of(source.person) == "person" and not any(_AGE.search(each.key) for each in known)
    has_a_category = len(known) > 1 and any(each.kind == "categorical" for each in known)
    if not has_its_own and all_change and has_a_category and not may_be_events:
        signs = [each.name for each in known]
    if not signs:
        return None
    return Reason("not_one_person", column=source.person, figures={"columns": signs})


def without_an_owner(arranged: Arranged, table: TableId) -> list[Reason]:
    """Doubts about a candidate if its rows, or real's, mostly could not be put together into people."""
    doubts = list(filter(None, [not_one_person(arranged.layout.sources[MAIN], arranged.census[REAL].tallies[MAIN])]))
    for source, own, real in zip(
        arranged.layout.sources, arranged.census[table].tallies, arranged.census[REAL].tallies, strict=True
    ):
        share, usual = ((each.orphans if source.link else each.keyless) / each.rows for each in (own, real))
        if share - usual > POLICY.thresholds.without_an_owner:
            doubts.append(Reason("rows_without_an_owner", figures={"rows_of": source.title}))
    return doubts
