"""What conditions take a column for, to judge by what they do with it."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from sqlglot import exp

from synth_eval_spark.config.sql.names import mentioned
from synth_eval_spark.config.sql.tree import parse
from synth_eval_spark.values.parsing import column_key

_ORDERS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_COMPARISONS = (*_ORDERS, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
_ON_TEXT = (exp.Like, exp.ILike, exp.RegexpLike, exp.DPipe, exp.Substring, exp.StrPosition, exp.Trim)
_TEXT_FUNCTIONS = re.compile(
    r"substr\w*|left|right|\w*length|len|split\w*|concat\w*|regexp\w*|replace|translate|\w?trim|\wpad|upper|lower|"
    r"starts?with|ends?with|contains|instr|locate|string|\w*like|(?:try_)?to_(?:date|timestamp)\w*"
)
_FILLING_GAPS = ("coalesce", "nvl", "ifnull", "nullif")
_FULL_DATE = re.compile("[0-9]{4}-(?!00)[0-9]{2}-(?!00)[0-9]{2}")


class Use(Enum):
    NAMED = auto()
    TEXT = auto()
    ORDER_OF_TEXT = auto()
    NUMBER = auto()
    FULL_DATE = auto()  # It is compared with one, in quotes.
    UNKNOWN = auto()  # A condition that names it could not be parsed.


def uses_of(name: str, conditions: Iterable[str]) -> set[Use]:
    key, uses = column_key(name), set()
    for tree in (parse(each) for each in conditions if key in mentioned(each)):
        if tree is None:
            uses.add(Use.UNKNOWN)
            continue
        for column in tree.find_all(exp.Column):
            if column_key(column.name) == key:
                uses |= {Use.NAMED, *_uses(column)}
    return uses


def _uses(node: exp.Expr) -> Iterator[Use]:
    match parent := node.parent:
        case exp.Paren():
            yield from _uses(parent)
        case exp.Cast() if parent.to.is_type(*exp.DataType.TEXT_TYPES):
            yield Use.TEXT
        case exp.Cast() if parent.to.is_type(*exp.DataType.NUMERIC_TYPES):
            yield Use.NUMBER
        case exp.Case() if node is parent.this and any(_is_text(each.this) for each in parent.args["ifs"]):
            yield Use.TEXT
        case exp.Anonymous() if _TEXT_FUNCTIONS.fullmatch(parent.name):
            yield Use.TEXT
        case exp.Anonymous() if parent.name in _FILLING_GAPS and any(map(_is_text, parent.expressions)):
            yield Use.TEXT
        case _ if isinstance(parent, _ON_TEXT):
            yield Use.TEXT
        case _ if isinstance(parent, _COMPARISONS):
            for other in parent.iter_expressions() if node is parent.this else [parent.this]:
                yield from _beside(other.unnest(), isinstance(parent, _ORDERS))


def _beside(other: exp.Expr, is_ordered: bool) -> Iterator[Use]:
    while isinstance(other, exp.Add | exp.Sub):  # As in 2020 - 18.
        other = other.this
    if _is_text(other):
        yield from (Use.TEXT, Use.ORDER_OF_TEXT) if is_ordered else (Use.TEXT,)
    elif isinstance(other, exp.Literal):
        yield Use.FULL_DATE if other.is_string else Use.NUMBER


def _is_text(node: exp.Expr) -> bool:
    return node.is_string and not _FULL_DATE.match(node.name)
