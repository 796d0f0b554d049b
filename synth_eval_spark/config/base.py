"""Validation whose errors are one plain message."""

import csv
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from synth_eval_spark.errors import InputError, suggest


def require_known(names: Iterable[str], choices: Iterable[str], what: str) -> None:
    choices = list(choices)
    for name in names:
        if name not in choices:
            raise InputError(f"Unknown {what} {name!r}. {suggest(str(name), choices)}")


def _names(value: Any) -> Any:
    """Take `a,b` for a list, as a flag or a widget gives it; a name that holds a comma goes in double quotes."""
    if isinstance(value, str):
        return [name.strip() for name in next(csv.reader([value], skipinitialspace=True), []) if name.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Label = Annotated[str, Field(min_length=1, max_length=200)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        require_known(given, [field.alias or name for name, field in cls.model_fields.items()], "option")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
            problem = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise InputError(f"Option `{place}` can't be used: {problem}.") from None
