"""Profile a table, with the columns that say whose each row is, or that may."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import MAY_HOLD_IDENTIFIERS, Table
from synth_eval_spark.people.checking import require_an_order
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.values.parsing import column_key


def profile_with_keys(
    tables: Tables, keys: list[str], settings: Settings, warn: Callable[[str], None], kept: ExitStack | None
) -> tuple[Tables, Profile]:
    """More columns than `keys` may be read, but the profile has only those."""
    # These are read even if `ignore` keeps them from being evaluated.
    used = map(column_key, filter(None, (settings.person, settings.order, settings.weight)))
    read = list(dict.fromkeys([*keys, *used]))
    if settings.person:  # The scans will read the shuffled rows, so a snapshot would not pay.
        tables, profile = _scan(tables, read, [], settings, warn, None)
    else:  # An ignored column may be all that shows people to have several rows.
        fields = tables.real.fields
        ignored = [key for key, each in fields.items() if key not in read and each.type in MAY_HOLD_IDENTIFIERS]
        tables, profile = _scan(tables, read, ignored, settings, warn, kept)
    require_an_order(profile, settings)
    columns, identifiers = ([c for c in own if c.key in keys] for own in (profile.columns, profile.identifiers))
    return tables, replace(profile, columns=columns, identifiers=identifiers)


def _scan(
    tables: Tables,
    keys: list[str],
    ignored: list[str],
    settings: Settings,
    warn: Callable[[str], None],
    kept: ExitStack | None,
) -> tuple[Tables, Profile]:
    """The `ignored` columns are read in real alone."""

    def without(table: Table) -> Table:
        return replace(table, fields={key: each for key, each in table.fields.items() if key not in ignored})

    narrowed = Tables.of(table if table is tables.real else without(table) for table in tables.opened)
    in_order = [key for key in tables.real.fields if key in (*keys, *ignored)] if ignored else keys
    # How an ignored column would be compared has no bearing on whether it is a key.
    kinds = {name: kind for name, kind in settings.kinds.items() if kind == "identifier" or column_key(name) in keys}
    read, profile = scan_profile(narrowed, in_order, settings.model_copy(update={"kinds": kinds}), warn, kept)
    return Tables.of(replace(each, fields=tables[each.id].fields | each.fields) for each in read.opened), profile
