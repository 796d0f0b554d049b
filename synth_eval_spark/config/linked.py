"""The options of a table that holds people's rows, beside a table of the people themselves."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from synth_eval_spark.config.base import Label, Options
from synth_eval_spark.config.person_key import PersonKey
from synth_eval_spark.errors import InputError
from synth_eval_spark.values.parsing import column_key

MOST_LINKED = 20
NO_NESTING = "Only one level is supported: give each table a column with the person's key, and list it in `linked`."


def _named(given: Any) -> Any:
    if isinstance(given, list | tuple):
        raise ValueError("several candidates need names, as in {ctgan: TABLE, rtf: TABLE}")
    return given if isinstance(given, dict) else {"synthetic": given}


def _listed(given: Any) -> Any:
    if isinstance(given, dict):
        raise ValueError("it should be a list of tables, as in [january.csv, february.csv]")
    return tuple(given) if isinstance(given, list | tuple) else (given,)


Candidates = Annotated[dict[Label, Any], BeforeValidator(_named)]
Releases = Annotated[tuple[Any, ...], BeforeValidator(_listed)]


class Linked(Options):
    real: Any = Field(None, exclude=True, repr=False)
    synthetic: Candidates = Field({}, exclude=True, repr=False)
    holdout: Any = Field(None, exclude=True, repr=False)
    released: Releases = Field((), exclude=True, repr=False)
    person: PersonKey | None = None
    order: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("it should name its tables, as in {real: TABLE, synthetic: TABLE}")
        if "linked" in given:
            raise InputError(f"A linked table can't have `linked` tables of its own. {NO_NESTING}")
        return given

    def candidates(self, names: list[str]) -> dict[str, Any]:
        """By the main table's names. Where there is just one candidate, its table here needs no name."""
        if len(names) == 1 and list(self.synthetic) == ["synthetic"]:
            return {names[0]: self.synthetic["synthetic"]}
        return self.synthetic


def qualified(link: str | None, name: str) -> str:
    """The name, in options and results, of a linked table's column or of one of its inputs."""
    return f"{link}.{name}" if link else name


def is_in(link: str, name: str) -> bool:
    return column_key(name).startswith(f"{column_key(link)}.")
