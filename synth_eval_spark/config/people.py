"""The options of a run in which people have several rows: whether they agree, and which belong to each table."""

from collections.abc import Iterable

from synth_eval_spark.config.analyses import Analysis
from synth_eval_spark.config.linked import MOST_LINKED, Linked, is_in, qualified
from synth_eval_spark.config.person_key import columns_of, parts_of
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.config.sql.names import names_in
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.values.parsing import column_key


def check_people(settings: Settings) -> None:
    if not settings.person and (settings.order or settings.linked):
        option = "order" if settings.order else "linked"
        raise InputError(f"`{option}` needs `person`, the column that says whose each row is.")
    if settings.linked and settings.order:
        raise InputError(
            "With `linked`, the main table has one row for each person. Give `order` in each linked table."
        )
    if len(settings.linked) > MOST_LINKED:
        raise InputError(f"A run takes at most {MOST_LINKED} linked tables.")
    if len(set(map(column_key, settings.linked))) < len(settings.linked):
        raise InputError("Two linked tables have the same name (case and surrounding space don't count). Rename one.")
    for link, tables in settings.linked.items():
        _check_linked(link, tables, settings)
    if settings.by and link_of(settings, settings.by):
        raise InputError(f"`by` groups people, so it should name a column of the main table, not {settings.by!r}.")
    for table in (None, *settings.linked) if settings.person else ():
        person, order = _key_and_order(settings, table)
        check_key(settings, parts_of(person) or (person,), order)


def _check_linked(link: str, tables: Linked, settings: Settings) -> None:
    if "." in link or link != link.strip():
        raise InputError(f"The linked table {link!r} needs a name without a dot or surrounding space.")
    if tables.real is None:
        raise InputError(f"No real table was named for {link!r}. Set `linked.{link}.real`.")
    if set(tables.candidates(list(settings.synthetic))) != set(settings.synthetic):
        raise InputError(
            f"`linked.{link}.synthetic` should have one table for each candidate: {listed(settings.synthetic, 24)}."
        )
    if (tables.holdout is None) != (settings.holdout is None):
        raise InputError(f"Give both `holdout` and `linked.{link}.holdout`, or neither.")
    if len(tables.released) not in (0, len(settings.released)):
        raise InputError(f"`linked.{link}.released` should list one table for each in `released`, in the same order.")


def check_key(settings: Settings, key: tuple[str, ...], order: str | None) -> None:
    """Some parts of a key may be compared too, as a site is. All of them would compare the key itself."""
    if len(set(map(column_key, key))) < len(key):
        raise InputError(f"`person` names a column twice: {listed(key)}.")
    options = compared(settings)
    for name in key:
        option = "order" if column_key(name) == column_key(order or "") else options.get(column_key(name))
        if option and (len(key) == 1 or option == "order"):
            what = "the key" if len(key) == 1 else "part of the key"
            raise InputError(
                f"Column {name!r} is {what} in `person`, which only groups rows. Take it out of `{option}`."
            )
    if all(column_key(name) in options for name in key):
        where = " and ".join(dict.fromkeys(f"`{options[column_key(name)]}`" for name in key))
        raise InputError(
            f"Columns {listed(key)} are the key in `person`, which only groups rows. Take those that number people "
            f"or households out of {where}. One that many people share, such as a site, may stay."
        )


def compared(settings: Settings) -> dict[str, str]:
    """The keys of the columns that an option asks to have compared, each with such an option."""
    others = tuple(name for name, kind in settings.kinds.items() if kind != "identifier")
    named = settings.declared | {"kinds": others}
    return {column_key(name): option for option, names in reversed(named.items()) for name in names}


def only_grouping(settings: Settings) -> set[str]:
    """In a table's own settings, once it is open: the keys of the columns that only say whose each row is."""
    return set(map(column_key, filter(None, (settings.person, *parts_of(settings.person))))) - set(compared(settings))


def key_columns(settings: Settings) -> tuple[str, ...]:
    """Before any table is open: the names that `person` may stand for."""
    return columns_of(settings.person, lambda _: False) if settings.person else ()


def in_table(link: str | None, name: str) -> str:
    """A column of a linked table may be named with or without that table's name."""
    return name if link is None or is_in(link, name) else qualified(link, name.strip())


def _key_and_order(settings: Settings, link: str | None) -> tuple[str, str | None]:
    """The key as it was given. Only the table can show whether it is one column: see `people.keying`."""
    assert settings.person
    if link is None:
        return settings.person, settings.order
    own = settings.linked[link]
    return in_table(link, own.person or settings.person), own.order and in_table(link, own.order)


def link_of(settings: Settings, column: str) -> str | None:
    return next((link for link in settings.linked if is_in(link, column)), None)


def of_table(settings: Settings, link: str | None) -> Settings:
    """The settings as the main table, or one linked table, sees them: its own inputs, columns and key."""
    if not settings.person:
        return settings

    def own(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if link_of(settings, name) == link)

    person, order = _key_and_order(settings, link)
    kinds = {name: settings.kinds[name] for name in own(settings.kinds) if column_key(name) != column_key(person)}
    rules = {name: rule for name, rule in settings.rules.items() if _link_of_rule(settings, rule) == link}
    changed: dict[str, object] = {
        option: own(getattr(settings, option)) for option in ("quasi_identifiers", "sensitive", "ignore", "targets")
    }
    changed |= {
        "person": person,
        "order": order,
        "weight": settings.weight if own([settings.weight or ""]) else None,
        "analyses": _analyses_of(settings, link),
        "kinds": kinds,
        "generalise": {name: settings.generalise[name] for name in own(settings.generalise)},
        "coarsened": {name: settings.coarsened[name] for name in own(settings.coarsened)},
        "rules": {name: _quoted(link, rule) for name, rule in rules.items()} if link else rules,
    }
    if link:
        tables, names = settings.linked[link], list(settings.synthetic)
        changed |= {option: getattr(tables, option) for option in ("real", "holdout", "released")}
        changed |= {"synthetic": {name: tables.candidates(names)[name] for name in names}}
        changed |= dict.fromkeys(("population", "population_count", "by", "where"))
    return settings.model_copy(update=changed)


def _analyses_of(settings: Settings, link: str | None) -> dict[str, Analysis]:
    """One that names a linked table's column is of that table's rows, and may name the person's columns too."""
    own = {}
    for name, each in settings.analyses.items():
        words = (word.text for sql in (each.outcome, each.where or "") for word in names_in(sql))
        links = {link_of(settings, column) for column in (*words, *each.columns)} - {None}
        if len(links) > 1:
            raise InputError(f"Analysis {name!r} names columns of several linked tables. Join them into one first.")
        if next(iter(links), None) == link:
            sql = {"outcome": each.outcome, "where": each.where}
            own[name] = each.model_copy(update={key: _quoted(link, text) for key, text in sql.items() if link and text})
    return own


def _link_of_rule(settings: Settings, rule: str) -> str | None:
    return next(filter(None, (link_of(settings, name.text) for name in names_in(rule))), None)


def _quoted(link: str, rule: str) -> str:
    """To SQL, episodes.cost is a field of something. The column's whole name must be in backticks."""
    for name in reversed(names_in(rule)):
        if is_in(link, name.text):
            rule = f"{rule[: name.start]}`{name.text.replace('`', '``')}`{rule[name.end :]}"
    return rule
