"""The settings of a mend's runs: those of the job, for one candidate, as a recipe leaves it."""

from collections.abc import Collection, Iterable
from typing import Any

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.config.sql.names import names_in
from synth_eval_spark.errors import InputError, listed, suggest
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.mending.recipes import Recipe
from synth_eval_spark.values.parsing import column_key


def of_candidate(settings: Settings, name: str | None) -> Settings:
    """Refuses a job that can't be mended. The runs themselves write nothing."""
    if settings.linked:
        raise InputError("`mend` writes one table, so it can't take `linked`. Join the tables, and name the `person`.")
    if settings.where:
        raise InputError(
            "`mend` writes every row, so it must judge them all. Filter the tables, and leave `where` out."
        )
    if not settings.synthetic:
        raise InputError("No synthetic table was named. Set `synthetic`, or give --synthetic TABLE.")
    if name is None and len(settings.synthetic) > 1:
        raise InputError(f"Say which candidate to mend, with --candidate: {listed(settings.synthetic, 24)}.")
    name = name or next(iter(settings.synthetic))
    if name not in settings.synthetic:
        raise InputError(f"Unknown candidate {name!r}. {suggest(name, settings.synthetic)}")
    others = set(settings.synthetic) - {name}
    changed: dict[str, Any] = {"synthetic": {name: settings.synthetic[name]}, "delta": None, "matches": None}
    for option in ("readers", "epsilon", "delta_dp"):
        if isinstance(given := getattr(settings, option), dict):
            changed[option] = {table: each for table, each in given.items() if table not in others}
    return settings.model_copy(update=changed)


def of_try(settings: Settings, table: Location, recipe: Recipe, real_keys: Collection[str]) -> Settings:
    """Real is coarsened as the try was, and nothing is asked of a column that is gone."""
    (name,) = settings.synthetic
    was = settings.readers.get(name, ReaderOptions())
    # The values are spelled as they were, but the file is ours.
    spelling = was.model_dump(include={"decimal", "date_format"}, exclude_unset=True)
    reader = ReaderOptions.parse(spelling | ({"header_row": 1} if was.header_row else {}))
    rules = {column: rule for column, step in recipe.items() if (rule := step.rule)}
    changed = {
        "synthetic": {name: table.text},
        "readers": {**settings.readers, name: reader} if name in settings.readers else settings.readers,
        "coarsened": settings.coarsened | rules,
    }
    dropped = {column_key(column) for column, step in recipe.items() if step.drop}
    return _without(settings.model_copy(update=changed), dropped, real_keys)


def _without(settings: Settings, dropped: set[str], real_keys: Collection[str]) -> Settings:
    """Real keeps the columns, so its identifiers and text are still looked for in the others."""

    def is_left(*names: str | None) -> bool:
        return dropped.isdisjoint(column_key(name) for name in names if name)

    def named_in(*sql: str | None) -> Iterable[str]:
        return (name.text for each in sql for name in names_in(each or ""))

    changed: dict[str, Any] = {
        option: tuple(filter(is_left, getattr(settings, option)))
        for option in ("quasi_identifiers", "sensitive", "targets")
    }
    changed |= {option: None for option in ("by", "weight") if not is_left(getattr(settings, option))}
    for option in ("generalise", "coarsened"):
        changed[option] = {name: rule for name, rule in getattr(settings, option).items() if is_left(name)}
    changed["ignore"] = tuple(name for name in settings.ignore if is_left(name) or column_key(name) in real_keys)
    changed["rules"] = {name: rule for name, rule in settings.rules.items() if is_left(*named_in(rule))}
    changed["analyses"] = {
        name: each
        for name, each in settings.analyses.items()
        if is_left(*each.columns, *named_in(each.outcome, each.where))
    }
    if settings.quasi_identifiers and not changed["quasi_identifiers"]:
        # No class is left to single anyone out by. The reasons say that the check was dropped.
        changed |= {"population": None, "population_count": None, "limits": settings.limits | {"idr": None}}
    return settings.model_copy(update=changed)
