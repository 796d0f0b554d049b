"""The conversions that Spark makes unasked, spelled out for Sail, which would make others."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from synth_eval_spark.errors import InputError

_WHOLES = {"byte": 3, "short": 5, "integer": 10, "long": 20}  # With the digits that each has as a decimal.
_FRACTIONS = {"decimal", "float", "double"}
_DECIMAL = re.compile(r"-?\d+\.\d*")


@dataclass(frozen=True)
class Term:
    """Part of an expression, already reworded."""

    sql: str
    node: exp.Expr  # As the user wrote it.
    type_of: Callable[[str], str]

    @property
    def kind(self) -> str:
        """Its type's name. A list may have thousands of literals, so the engine is not asked about those."""
        if self.node.is_string:
            return "string"
        if re.fullmatch(r"-?\d{1,18}", self.sql):
            return "long"
        return "decimal" if _DECIMAL.fullmatch(self.sql) else self.type_of(self.sql).partition("(")[0]

    @property
    def digits(self) -> tuple[int, int]:
        """Of a whole number or a decimal: how many it has in all, and after the point."""
        if literal := re.fullmatch(r"-?0*(\d*)\.?(\d*)", self.sql):
            return max(len(literal[1] + literal[2]), 1), len(literal[2])
        if self.kind in _WHOLES:
            return _WHOLES[self.kind], 0
        precision, scale = re.findall(r"\d+", self.type_of(self.sql))
        return int(precision), int(scale)

    @property
    def is_an_interval(self) -> bool:
        return "interval" in self.kind


def for_spark(what: str) -> InputError:
    return InputError(f"the embedded engine is not known to work out {what} as Spark does. Use engine spark")


def text_literal(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


def in_one_type(terms: Sequence[Term], compared: bool = False) -> list[str]:
    """For values that are compared, or of which one is chosen.

    Spark makes a decimal a double beside a double, where Sail would round the double. And it reads text as whatever is
    beside it, where Sail would make text of that.
    """
    kinds = {term.kind for term in terms} - {"void"}
    _require_comparable(kinds)
    if kinds & {"float", "double"} or {"string", "decimal"} <= kinds:
        return [as_double(term) for term in terms]
    others = kinds - {"string"}
    if others and others <= set(_WHOLES):
        wanted = "bigint"
    elif others and (not compared or others in ({"date"}, {"boolean"})):
        wanted = next((kind for kind in ("timestamp", "timestamp_ntz", "date", "boolean") if kind in others), "")
    else:
        wanted = ""
    unlike = {"string", "date"} - {wanted} if wanted else set()
    return [_cast(term.sql, wanted) if term.kind in unlike else term.sql for term in terms]


def _cast(sql: str, wanted: str) -> str:
    """Text with a time of day is a date to Spark, but not always to Sail."""
    return f"date(cast({sql} as timestamp_ntz))" if wanted == "date" else f"cast({sql} as {wanted})"


def _require_comparable(kinds: set[str]) -> None:
    """Spark refuses these too. Sail would take a date for its days since 1970, and a month for longer than any days."""
    if kinds & {*_WHOLES, *_FRACTIONS}:
        if any("interval" in kind for kind in kinds):
            raise InputError("it sets an interval beside a number. For the days between two dates, use datediff")
        if "date" in kinds:
            raise InputError("it sets a date beside a number. Put the date in quotes, as '2020-01-31', or use year")
    if {"daytimeinterval", "yearmonthinterval"} <= kinds:
        raise InputError("it sets days beside months or years. Add the interval to a date, or use months_between")


def quotient(left: Term, right: Term) -> str:
    """Sail's decimals keep too few digits of one. So it is worked out in doubles, and rounded to Spark's decimal."""
    in_doubles, kinds = f"{left.sql} * 1D / {right.sql}", {left.kind, right.kind}
    if "decimal" not in kinds or not kinds <= {"decimal", *_WHOLES}:
        return in_doubles
    (left_digits, left_scale), (right_digits, right_scale) = left.digits, right.digits
    scale = max(6, left_scale + right_digits + 1)
    precision = left_digits - left_scale + right_scale + scale
    return f"cast({in_doubles} as decimal({precision}, {scale}))" if scale <= 15 and precision <= 38 else in_doubles


def as_double(term: Term) -> str:
    if _DECIMAL.fullmatch(term.sql):
        return f"{term.sql}D"
    if term.kind == "decimal":  # Sail's own cast can be out in the last digit.
        return f"double(cast({term.sql} as string))"
    return f"double({term.sql})" if term.kind == "string" else term.sql


def as_text(term: Term) -> str:
    if term.is_an_interval:
        raise for_spark("the time between two dates as text")
    if term.kind == "double":
        return _double_as_text(term.sql)
    return f"cast({term.sql} as string)" if term.kind.startswith("timestamp") else term.sql


def _double_as_text(number: str) -> str:
    """As Java writes it: 1.45E7 from ten million up, and 1.45E-4 below a thousandth."""
    size = f"abs({number})"
    digits = f"regexp_replace(regexp_replace(string({size}), '[eE].*|[.]', ''), '^0+|0+$', '')"
    mantissa = f"left({digits}, 1) || '.' || coalesce(nullif(substr({digits}, 2), ''), '0')"
    scientific = f"if(({number}) < 0, '-', '') || {mantissa} || 'E' || string(floor(log10({size})))"
    return f"if({size} between 1e7 and 1e308 or ({size} > 0 and {size} < 1e-3), {scientific}, string({number}))"
