"""The tables that a scan may read beside its own."""

from dataclasses import dataclass, field

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.people.arranging import Arranged
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.person_ids import Owners


@dataclass(frozen=True)
class Given:
    """The main table or a linked one, in each role."""

    tables: Tables
    profile: Profile
    settings: Settings  # As this table sees them.
    owners: Owners = field(default_factory=Owners)


@dataclass(frozen=True)
class WithPerson:
    """A linked table's rows, with their person's own columns first. Only kernels can read it."""

    link: str
    tables: Tables
    columns: list[Column]
    own: int  # How many are the person's.


@dataclass(frozen=True)
class History:
    """A table in which a person may have several rows, with each one's together and in order."""

    people: Arranged
    part: int


@dataclass(frozen=True)
class Related:
    """A scan loops over these. Where each row is a person, `given` has the one table and the other lists are empty."""

    given: list[Given]  # Every table of the run, the main one first.
    headcounts: dict[TableId, int]  # The people who have a row in any of those.
    histories: list[History] = field(default_factory=list)
    # For a linked table: the table whose rows its own belong to, and the two joined.
    parents: list[Given] = field(default_factory=list)
    with_person: list[WithPerson] = field(default_factory=list)


def joined_to_the_person(people: Arranged, part: int) -> list[WithPerson]:
    """It is empty for the main table, and where no column describes the person."""
    layout = people.layout
    if not ((link := layout.sources[part].link) and (own := layout.own_in_rows(part))):
        return []
    columns = [*own, *layout.in_rows(part)]
    tables = Tables.of(filter(None, (people.rows(part, each.id, columns) for each in people.tables[part].all)))
    return [WithPerson(link, tables, [each.source for each in columns if each.source], len(own))]
