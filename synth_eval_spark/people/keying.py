"""Give every table one column for its person's key. A key of several columns is joined here, and nowhere else.

Results call the whole key `household + line`. Text with commas is one column if the table has a column of just that
name. Real's keys in a candidate are judged as a key of one column is, so counting from 1 is no leak. A part with many
values and few people for each is also an identifier by itself, unless it is named like a site or cluster. A part in
`ignore` still groups rows, but is not looked for; nor is the whole key, if that part is its longest run of numbers.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from synth_eval_spark.config.linked import NO_NESTING
from synth_eval_spark.config.people import check_key, compared, in_table, link_of
from synth_eval_spark.config.person_key import Joined, columns_of
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.memory import figures
from synth_eval_spark.engine.person_keys import with_joined_key
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Field, Table
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.profiling.key_names import meaning_of
from synth_eval_spark.profiling.matching import require_column
from synth_eval_spark.values.parsing import column_key

Link = str | None
MOST_IN_A_HOUSEHOLD = 20  # On average. A value that more people share is nobody's own.
_FEWEST_HOUSEHOLDS = 10


@dataclass(frozen=True)
class _Roles:
    """What becomes of a key's parts, by their places in it."""

    lead: int  # The one whose near misses show how often keys agree by chance.
    personal: frozenset[int]  # Those that are identifiers by themselves, as a household's number is.
    ignored: frozenset[int]


def with_keys(
    opened: Mapping[Link, Tables], options: Mapping[Link, Settings]
) -> tuple[dict[Link, Tables], dict[Link, Settings]]:
    """The tables, and their own settings, in which `person` names one column that they all have."""
    opened, options = dict(opened), dict(options)
    main = options[None]
    if not main.person:
        return opened, options
    parts = {link: checked_columns(tables, main, opened[None].real) for link, tables in opened.items()}
    if len(parts[None]) == 1:
        is_ignored = _is_among(main.person, main.ignore)
        return opened, {
            link: _keyed(own, parts[link][0], {}, [*parts[link]] if is_ignored else []) for link, own in options.items()
        }
    roles = _roles(opened[None].real, parts[None], main)
    for link, own in parts.items():
        opened[link], options[link] = _joined(opened[link], options[link], own, roles)
    return opened, options


def checked_columns(tables: Tables, main: Settings, real: Table) -> tuple[str, ...]:
    """The columns of the key in the main table or a linked one. `main` and `real` are the main table's."""
    if not main.person:
        return ()
    link, usual = tables.real.link, columns_of(main.person, real.has)
    given = main.linked[link].person if link else None
    names = columns_of(given, lambda name: tables.real.has(in_table(link, name))) if given else usual
    if len(names) != len(usual):
        raise InputError(
            f"`linked.{link}.person` should name a column for each in `person`, in the same order: {listed(usual)}."
        )
    names = tuple(in_table(link, name) for name in names)
    order = main.linked[link].order if link else main.order
    for table in tables.of_people:
        _require(table, names, order and in_table(link, order), main)
    return names


def _require(table: Table, key: tuple[str, ...], order: str | None, main: Settings) -> None:
    for name in key:
        if table.link and column_key(name) not in table.fields:
            raise InputError(
                f"There is no column {name!r} in {table}. If its key has another name, set "
                f"`linked.{table.link}.person`. If it belongs to another linked table, join the two. {NO_NESTING}"
            )
        require_column(table, name, "person")
    if order:
        require_column(table, order, "order")
    if not table.link and (clashing := [each.name for each in table.fields.values() if link_of(main, each.name)]):
        raise InputError(f"In {table}, {listed(clashing)} would be taken for a linked table's. Rename either.")


def _roles(real: Table, parts: tuple[str, ...], settings: Settings) -> _Roles:
    """A part that counts up is the lead, so that the key is judged as a row number is. Others are missed by chance."""
    fields = [real.fields[column_key(name)] for name in parts]
    counted = [f"struct({', '.join(each.slot for each in fields)})", *(each.slot for each in fields)]
    people, *distinct = figures(real, (f"count(distinct {sql})" for sql in (*counted, *map(_tens, fields))))
    values, tens = distinct[: len(parts)], distinct[len(parts) :]
    grouping = [place for place, name in enumerate(parts) if column_key(name) not in compared(settings)]
    counting_up = [place for place in range(len(parts)) if values[place] >= 2 * tens[place] > 0]
    personal = (
        place
        for place in grouping
        if values[place] >= max(_FEWEST_HOUSEHOLDS, people / MOST_IN_A_HOUSEHOLD)
        and meaning_of(parts[place]) != "place"
    )
    ignored = set(map(column_key, settings.ignore))
    everything = column_key(_name(parts)) in ignored
    return _Roles(
        max(counting_up or grouping or [0], key=values.__getitem__),
        frozenset(personal),
        frozenset(place for place, name in enumerate(parts) if everything or column_key(name) in ignored),
    )


def _tens(field: Field) -> str:
    """SQL for a value without its last digit."""
    if field.type in ("bigint", "float", "double"):
        return f"floor({field.sql} / 10)"
    return rf"regexp_replace(cast({field.slot} as string), r'[0-9](\.0)?$', '')"


def _name(parts: tuple[str, ...]) -> str:
    return " + ".join(name.strip() for name in parts)


def _joined(tables: Tables, settings: Settings, parts: tuple[str, ...], roles: _Roles) -> tuple[Tables, Settings]:
    check_key(settings, parts, settings.order)
    name = _name(parts)
    while any(column_key(name) in table.fields for table in tables.of_people):
        name += " (key)"
    joined = [with_joined_key(table, name, parts, roles.lead, settings.missing) for table in tables.of_people]
    ignored = [parts[place] for place in roles.ignored if column_key(parts[place]) not in compared(settings)]
    # A linked table's parts are the main table's, which are looked for in every table.
    personal = [] if tables.real.link else [parts[place] for place in roles.personal - roles.ignored]
    kinds = {own: kind for own, kind in settings.kinds.items() if kind != "identifier" or not _is_among(own, parts)}
    return Tables.of([*joined, *filter(None, [tables.population])]), _keyed(
        settings.model_copy(update={"kinds": kinds}),
        Joined.of(name, parts),
        dict.fromkeys(personal, "identifier"),
        [*ignored, *([name] if roles.lead in roles.ignored else [])],
    )


def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return column_key(name) in map(column_key, names)


def _keyed(settings: Settings, person: str, kinds: dict[str, str], ignored: list[str]) -> Settings:
    kinds = settings.kinds | kinds | {person: "identifier"}
    return settings.model_copy(update={"person": person, "kinds": kinds, "ignore": (*settings.ignore, *ignored)})
