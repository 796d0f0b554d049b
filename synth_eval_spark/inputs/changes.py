"""Stop a run whose input did not stay the same. Each scan reads an input afresh."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.engine.table import Table, table_changed
from synth_eval_spark.errors import SynthEvalError
from synth_eval_spark.threads import concurrently
from synth_eval_spark.values.parsing import column_key

_SLACK, _SLACK_FOR_A_ROW = 1e-6, 1e-10


@contextmanager
def unchanged(tables: Iterable[Table], ignored: Collection[str]) -> Iterator[None]:
    """Files are watched by their stamps. An input that could change without those showing it is read twice more."""
    watched = list(tables)
    summed, unread = [table for table in watched if table.may_change_unseen], set(map(column_key, ignored))
    before = concurrently(partial(_at_first, unread), summed)
    for table, (_, first) in zip(summed, before, strict=True):
        table.expect_rows(first.rows)
    try:
        yield
    except SynthEvalError:  # A file that is rewritten under a reader makes it fail in obscure ways.
        with without_values():
            _require_same_files(watched)
        raise
    with without_values():
        _require_same_files(watched)
        after = concurrently(lambda place: checksum(summed[place], before[place][0]), range(len(summed)))
    for table, (_, first), last in zip(summed, before, after, strict=True):
        table.expect_rows(last.rows)
        if not first.agrees_with(last):
            raise table_changed(f"{table} had other values at its end than at its start")


def _at_first(unread: Collection[str], table: Table) -> tuple[Collection[str], "Checksum"]:
    """A mend's later runs use what its first found, so they are held to that run's checksum."""

    def summed() -> tuple[Collection[str], Checksum]:
        return unread, checksum(table, unread)

    return table.memory.once("checksum", summed) if table.memory else summed()


def _require_same_files(tables: Iterable[Table]) -> None:
    for table in tables:
        if table.storage and table.storage.has_changed():
            raise table_changed(f"a file of {table} was written, added or removed") from None


@dataclass(frozen=True)
class Checksum:
    rows: int
    total: float

    def agrees_with(self, other: "Checksum") -> bool:
        return abs(self.total - other.total) <= _SLACK + _SLACK_FOR_A_ROW * self.rows


def checksum(table: Table, unread: Collection[str] = ()) -> Checksum:
    """The sum over the rows of the sine of an angle, so their order does not count.

    Floats turn the angle smoothly and are not hashed, because a sum of them in the user's own query may differ in its
    last digits from one scan to the next.
    """
    hashed, turns = ["0"], []
    for place, field in enumerate(each for key, each in table.fields.items() if each.type and key not in unread):
        if field.type in ("float", "double"):
            number = f"double({field.slot})"
            is_finite = f"abs({number}) < double('inf')"
            hashed.append(f"if({is_finite}, '', coalesce(string({number}), 'null'))")
            turns.append(f"if({is_finite}, signum({number}) * ln(1 + abs({number})), 0) * sqrt({2 + place % 97}D)")
        else:
            hashed += [field.sql, f"isnull({field.slot})"]  # A hash skips a null, and so would lose its place.
    angle = _added([f"double(xxhash64({', '.join(hashed)}) % 1000003) / 1000", *turns])
    rows, total = table.frame.selectExpr(f"sin({angle}) as sine").selectExpr("count(*)", "sum(sine)").collect()[0]
    return Checksum(rows, total or 0.0)


def _added(terms: Sequence[str]) -> str:
    """In halves, since a chain of hundreds is deeper than a parser will go."""
    half = len(terms) // 2
    return f"({_added(terms[:half])} + {_added(terms[half:])})" if half else terms[0]
