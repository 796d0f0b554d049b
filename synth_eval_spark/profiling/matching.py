"""Match the tables' columns by name, and say what is left out and why."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from synth_eval_spark.config.people import only_grouping
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.memory import figures
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import MAY_HOLD_IDENTIFIERS, Table
from synth_eval_spark.errors import InputError, listed, suggest
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.values.columns import Profile, Unmatched
from synth_eval_spark.values.parsing import column_key

NESTED = "an array, map, struct or binary"
_ONLY_SEARCHED = {
    "identifier": "an identifier, checked only for overlap",
    "text": "free text, checked only for copying",
}


def require_column(table: Table, name: str, option: str) -> None:
    if column_key(name) not in table.fields:
        choices = [field.name for field in table.fields.values()]
        raise InputError(f"`{option}` names {name!r}, which is not a column of {table}. {suggest(name, choices)}")
    if not table.has(name):
        raise InputError(f"`{option}` names {name!r}, which in {table} is {NESTED}. Flatten it first.")


def columns_to_profile(tables: Tables, settings: Settings) -> list[str]:
    """The real columns that some candidate has, and any other that could be an identifier under a new name."""
    for option, names in settings.declared.items():
        holders = (
            [tables.real]
            if option == "kinds"
            else [table for table in tables.opened if table not in tables.released]
            if option == "quasi_identifiers"
            else tables.all
        )
        for table in holders:
            for name in names:
                require_column(table, name, option)
    if settings.weight:
        require_column(tables.real, settings.weight, "weight")
    if tables.population and settings.population_count:
        require_column(tables.population, settings.population_count, "population_count")
    for name in settings.ignore:
        if not any(column_key(name) in table.fields for table in tables.all):
            require_column(tables.real, name, "ignore")
    # A part of the key is profiled only if it is an identifier by itself.
    unused = {*map(column_key, settings.ignore), *(only_grouping(settings) - set(map(column_key, settings.kinds)))}
    usable = [key for key in tables.real.fields if key not in unused and tables.real.has(key)]
    if not any(all(table.has(key) for table in tables.all) for key in usable):
        # No name is quoted: in a file without a header, the names are a person.
        shown = "; ".join(f"{table} has {sum(map(table.has, usable))}" for table in tables.others)
        raise InputError(
            f"No column to evaluate is in every table: of the real table's {len(usable)}, {shown}. "
            "Check the names and each file's header, or set the reader option `header_row`."
        )
    offered = {key for table in tables.candidates for key in usable if table.has(key)}
    return [key for key in usable if key in offered or tables.real.fields[key].type in MAY_HOLD_IDENTIFIERS]


@dataclass(frozen=True)
class Matching:
    profile: Profile  # With only the columns that every table has.
    left_out: dict[str, str]  # Why, by real column.
    unmatched: dict[TableId, Unmatched]  # By candidate.


def match_columns(tables: Tables, profile: Profile, settings: Settings, warn: Callable[[str], None]) -> Matching:
    shared = [column for column in profile.columns if all(table.has(column.key) for table in tables.all)]
    if not (shared or settings.linked):  # One of several tables may hold only keys.
        raise InputError(
            "Every column that the tables share looks like an identifier, with a different value in nearly every row. "
            "Declare those that are not in `kinds`."
        )
    evaluated, ignored = {column.key for column in shared}, set(map(column_key, settings.ignore))
    identifiers = {column.key: column.kind for column in profile.identifiers}
    left_out: dict[str, str] = {}
    grouping = only_grouping(settings)
    unchecked: dict[Table, list[str]] = {table: [] for table in tables.candidates}
    for key, field in tables.real.fields.items():
        if key in grouping:  # It is put to use, and is not one to compare.
            continue
        if key in ignored:
            left_out[field.name] = "listed in `ignore`"
        elif field.type is None or key in identifiers:
            left_out[field.name] = NESTED if field.type is None else _ONLY_SEARCHED[identifiers[key]]
        elif key not in evaluated:
            lacking = (
                f"{'nested in' if key in table.fields else 'not in'} {table}"
                for table in tables.all
                if not table.has(key)
            )
            left_out[field.name] = ", ".join(lacking)
            for table in (table for table in unchecked if key in table.fields):
                unchecked[table].append(field.name)
    _warn(tables, {name: why for name, why in left_out.items() if column_key(name) not in ignored}, ignored, warn)
    for table in tables.released:
        _check_release(table, list(dict.fromkeys(column.name for column in (*shared, *profile.texts))), warn)
    unmatched = {
        table.id: Unmatched(names, *_own_and_lacking(table, tables.real, ignored, set(identifiers)))
        for table, names in unchecked.items()
    }
    return Matching(replace(profile, columns=shared), left_out, unmatched)


def _check_release(table: Table, names: list[str], warn: Callable[[str], None]) -> None:
    lacking = [name for name in names if not table.has(name)]
    if len(lacking) == len(names):
        raise InputError(
            f"None of the evaluated columns is in {table}, {table.input.source}. Give its columns the real table's "
            "names, or take it out of `released`."
        )
    if lacking:
        warn(f"Only some columns are compared for {table}, which lacks {listed(lacking)}.")


def _own_and_lacking(
    table: Table, real: Table, ignored: set[str], identifiers: set[str]
) -> tuple[list[str], list[str]]:
    lacking = [field.name for key, field in real.fields.items() if key not in {*table.fields, *ignored, *identifiers}]
    extra = [field for key, field in table.fields.items() if key not in real.fields and key not in ignored]
    if not extra:
        return [], []
    tests = (f"min({field.sql}) != max({field.sql})" if field.type else "count(*) > 0" for field in extra)
    varying = [field.name for field, varies in zip(extra, figures(table, tests), strict=True) if varies]
    return varying, lacking


def _warn(tables: Tables, left_out: dict[str, str], ignored: set[str], warn: Callable[[str], None]) -> None:
    for why in dict.fromkeys(left_out.values()):
        warn(f"Left out ({why}): {listed((name for name, own in left_out.items() if own == why), most=600)}.")
    for table in tables.others:
        if extra := [
            field.name for key, field in table.fields.items() if key not in tables.real.fields and key not in ignored
        ]:
            warn(f"Left out (in {table} but not in the real table): {listed(extra, most=600)}.")


def check_generalisations(profile: Profile, settings: Settings) -> None:
    for name, rule in settings.generalise.items():
        column = next((each for each in profile.columns if each.key == column_key(name)), None)
        needs = "date" if rule.date else "number" if rule.band or rule.bands else None
        if column and needs and needs != ("number" if column.holds == "time" else column.holds):
            raise InputError(f"`generalise` takes {name!r} {rule}, but it does not hold {needs}s. Choose another rule.")
