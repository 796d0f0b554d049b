"""The option `person`, which names one column or several."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from synth_eval_spark.config.base import Names


class Joined(str):
    """The name of a key whose columns are known. It is text, so that whatever only needs a name can use it as one."""

    columns: tuple[str, ...]

    @classmethod
    def of(cls, name: str, columns: Sequence[str]) -> "Joined":
        joined = cls(name)
        joined.columns = tuple(columns)
        return joined


def _key(given: Any) -> str:
    """A list is recorded as the flag would give it, so that a series of runs shows no change between the two."""
    names = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str | int | float) and not isinstance(name, bool) for name in names):
        raise ValueError("it should be a column's name, or a list of names such as [household, line]")
    if names is not given:
        return str(given)
    csv.writer(line := io.StringIO(), lineterminator="").writerow(names)
    return Joined.of(str(names[0]) if len(names) == 1 else line.getvalue(), list(map(str, names)))


PersonKey = Annotated[str, PlainValidator(_key), PlainSerializer(str)]


def columns_of(person: str, is_a_column: Callable[[str], bool]) -> tuple[str, ...]:
    """Text with commas lists several columns, unless one column has just that name."""
    if isinstance(person, Joined):
        return person.columns
    if "," not in person or is_a_column(person):
        return (person,)
    return TypeAdapter(Names).validate_python(person) or (person,)


def parts_of(person: str | None) -> tuple[str, ...]:
    """In a table's own settings, once it is open: the columns that were joined into its key, if any were."""
    return person.columns if isinstance(person, Joined) and len(person.columns) > 1 else ()
