"""Reword a user's SQL so that Sail gives the answer that Spark would, or refuse it.

Each operation is written in brackets, since the two engines rank some operators differently.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from sqlglot import exp

from synth_eval_spark.config.sql.tree import UnsignedShift, operands, parse
from synth_eval_spark.engine.embedded import functions
from synth_eval_spark.engine.embedded.coercion import Term, as_text, for_spark, in_one_type, quotient, text_literal

TypeOf = Callable[[str], str]  # From an expression to the name of its type, with a decimal's digits.

_COMPARISONS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_COMPARISONS |= {exp.NullSafeEQ: "<=>", exp.NullSafeNEQ: "is distinct from"}
_OPERATORS: dict[type, str] = {exp.Mul: "*", exp.Mod: "%", exp.IntDiv: "div", exp.BitwiseAnd: "&", exp.BitwiseOr: "|"}
_OPERATORS |= {exp.BitwiseLeftShift: "<<", exp.BitwiseRightShift: ">>", UnsignedShift: ">>>"}
_CAN_FAIL = (*functions.CASTS, "date", "make_date", "mod", "pmod", "to_date", "to_timestamp")
_TIME_OF_DAY = re.compile("hour|minute|second", re.IGNORECASE)


def for_sail(sql: str, type_of: TypeOf, any_column: str = "null") -> str:
    tree = parse(sql)
    if tree is None:
        type_of(sql)  # If it is not well formed, the engine says so.
        raise for_spark("SQL of this form")
    has_lists = sum(1 for _ in tree.find_all(exp.And, exp.Or, exp.In)) > 1  # Sail makes lists of AND and OR too.
    return _Writer(cache(type_of), any_column if has_lists else None).sql(tree)


class _Writer:
    """Sail takes x ^ x for 0, and x IN (1, 2) AND x IN (3, 4) for false, although x may be null.

    So a term that changes nothing, and that Sail can't see through, goes between the two sides.
    """

    def __init__(self, type_of: TypeOf, any_column: str | None) -> None:
        self._type_of, self._any_column, self._xors = type_of, any_column, 0

    def term(self, node: exp.Expr) -> Term:
        return Term(self.sql(node), node.unnest(), self._type_of)

    def terms(self, nodes: Sequence[exp.Expr | None]) -> list[Term]:
        return [self.term(node) for node in nodes if node is not None]

    def sql(self, node: exp.Expr) -> str:
        match node:
            case exp.Paren() | exp.Pos(this=exp.Literal(is_string=False)):
                return self.sql(node.this)
            case exp.Literal():
                return text_literal(node.name) if node.is_string else node.name
            case exp.Column() | exp.Null() | exp.Boolean() | exp.HexString():
                return node.sql("spark", comments=False)
            case exp.Interval():
                return f"({node.sql('spark', comments=False)})"
            case exp.Bracket():
                return f"{self.sql(node.this)}[{', '.join(map(self.sql, node.expressions))}]"
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return self._cast(node)
            case exp.Anonymous() | exp.Substring() | exp.StrPosition() | exp.Trim() | exp.Extract():
                return self._call(node)
            case exp.Neg(this=exp.Literal(is_string=False)):
                return f"-{node.this.name}"
        return f"({self._condition(node) or self._operation(node)})"

    def _condition(self, node: exp.Expr) -> str | None:
        match node:
            case exp.And() | exp.Or():
                return self._joined(node)
            case exp.Not():
                return f"not {self.sql(node.this)}"
            case exp.Is(expression=exp.Null() | exp.Boolean()):
                return f"{self.sql(node.this)} is {'not ' * bool(node.args.get('negate'))}{self.sql(node.expression)}"
            case exp.Between():
                return "{} between {} and {}".format(*self._compared([node.this, node.args["low"], node.args["high"]]))
            case exp.In() if node.expressions:
                value, *listed = self._compared([node.this, *node.expressions])
                return f"{value} in ({', '.join(_with_both_zeros(listed))})"
            case exp.Like() | exp.ILike():
                return self._like(node)
            case exp.Escape(this=exp.Like() | exp.ILike()):
                return f"{self._like(node.this)} escape {self.sql(node.expression)}"
            case exp.RegexpLike():
                return f"{self._text(node.this)} rlike {functions.as_in_java(self.term(node.expression))}"
            case _ if type(node) in _COMPARISONS:
                return f" {_COMPARISONS[type(node)]} ".join(self._compared(operands(node)))
        return None

    def _operation(self, node: exp.Expr) -> str:
        match node:
            case exp.Neg():
                return f"- {self.sql(node.this)}"
            case exp.BitwiseNot():  # Sail simplifies ~(a | b) wrongly.
                return f"(-1) ^ {self.sql(node.this)}"
            case exp.BitwiseXor():
                left, right = map(self.sql, operands(node))
                self._xors += 1
                return f"({left} + {self._xors} - {self._xors}) ^ {right}"
            case exp.DPipe():
                return " || ".join(map(as_text, self.terms(operands(node))))
            case exp.Div():
                return quotient(*self.terms(operands(node)))
            case exp.Add() | exp.Sub():
                return _sum("+" if isinstance(node, exp.Add) else "-", *self.terms(operands(node)))
            case _ if type(node) in _OPERATORS:
                return f" {_OPERATORS[type(node)]} ".join(map(self.sql, operands(node)))
        raise for_spark(node.sql("spark"))

    def _compared(self, nodes: Sequence[exp.Expr]) -> list[str]:
        return in_one_type(self.terms(nodes), compared=True)

    def _joined(self, node: exp.And | exp.Or) -> str:
        is_and, parts = isinstance(node, exp.And), list(node.flatten())
        sign, written = "<" if is_and else ">", [self.sql(each) for each in parts]
        apart = f"(hash(string({self._any_column})) % 2 {sign} 2) {node.key} " if self._any_column else ""
        whole = f" {node.key} {apart}".join(written)
        # Spark stops at the part that settles it, so that b != 0 can guard a / b. Sail does so only in a CASE,
        # and makes AND and OR again of one that gives booleans.
        guards = max((place for place, each in enumerate(parts) if _can_fail(each)), default=0)
        settled = [f"when {'not ' * is_and}{each} then {int(not is_and)}" for each in written[:guards]]
        return f"boolean(case {' '.join(settled)} else int({whole}) end)" if settled else whole

    def _text(self, node: exp.Expr) -> str:
        term = self.term(node)
        return term.sql if term.kind == "string" else functions.call("string", [term])

    def _like(self, node: exp.Expr) -> str:
        return f" {'not ' * bool(node.args.get('negate'))}{node.key} ".join(map(self._text, operands(node)))

    def _case(self, node: exp.Case) -> str:
        branches = node.args["ifs"]
        tests = [each.this for each in branches]
        subject, *whens = self._compared([node.this, *tests]) if node.this else ["", *map(self.sql, tests)]
        results = in_one_type(self.terms([*(each.args["true"] for each in branches), node.args.get("default")]))
        written = [f"when {when} then {result}" for when, result in zip(whens, results, strict=False)]
        return f"(case {' '.join([subject, *written, *(f'else {each}' for each in results[len(whens) :])])} end)"

    def _cast(self, node: exp.Cast) -> str:
        value, wanted = self.term(node.this), node.to.sql("spark").lower()
        if node.to.is_type(*exp.DataType.TEXT_TYPES):  # Spark pays no heed to a length.
            return functions.call("string", [value])
        if node.to.is_type(*exp.DataType.NUMERIC_TYPES):
            value = self._as_number(value)
        written = value.sql
        if node.to.is_type("decimal") and value.kind == "double":
            written = functions.rounded(written, node.to.expressions[1].name if node.to.expressions[1:] else "0")
        return f"{'try_' * bool(node.args.get('safe'))}cast({written} as {wanted})"

    def _as_number(self, value: Term) -> Term:
        """Spark counts an interval in its smallest unit, and Sail in seconds."""
        if not value.is_an_interval:
            return value
        sides = self.terms(operands(value.node)) if isinstance(value.node, exp.Sub) else []
        if not sides or any(each.is_an_interval for each in sides):
            raise for_spark("that interval as a number")
        if all(each.kind == "date" for each in sides):
            return Term(f"datediff({sides[0].sql}, {sides[1].sql})", value.node, self._type_of)
        return value

    def _call(self, node: exp.Expr) -> str:
        match node:
            case exp.Substring():
                return functions.call("substring", self.terms([node.this, *map(node.args.get, ("start", "length"))]))
            case exp.StrPosition():
                return functions.call("locate", self.terms([node.args["substr"], node.this, node.args.get("position")]))
            case exp.Trim():
                side = {"LEADING": "leading", "TRAILING": "trailing"}.get(node.args.get("position", ""), "both")
                removed = self.sql(node.expression) if node.expression else "' '"
                return f"trim({side} {removed} from {as_text(self.term(node.this))})"
            case exp.Extract():
                return functions.call("date_part", self.terms([exp.Literal.string(node.name), node.expression]))
        arguments = self.terms(node.expressions)
        if node.name in functions.CASTS:
            arguments = [self._as_number(each) for each in arguments]
        return functions.call(node.name, arguments)


def _can_fail(node: exp.Expr) -> bool:
    """Whether it divides by a column, or converts one."""
    risks = [
        *(each.expression for each in node.find_all(exp.Div, exp.IntDiv, exp.Mod)),
        *node.find_all(exp.Cast),
        *(each for each in node.find_all(exp.Anonymous) if each.name in _CAN_FAIL),
    ]
    return any(each.find(exp.Column) for each in risks)


def _sum(sign: str, left: Term, right: Term) -> str:
    if sign == "-" and left.kind == right.kind == "date":  # Sail would give a number.
        return f"datediff({left.sql}, {right.sql}) * interval 1 day"
    return f"{_beside(left, right)} {sign} {_beside(right, left)}"


def _beside(term: Term, other: Term) -> str:
    """Beside a date, Sail would drop an interval's hours, and count a time in nanoseconds."""
    if term.kind == "date" and other.kind.startswith("timestamp"):
        return f"cast({term.sql} as {other.kind})"
    if term.kind != "date" or not other.is_an_interval:
        return term.sql
    has_hours = _TIME_OF_DAY.search(other.sql) if other.node.find(exp.Column) is None else "daytime" in other.kind
    is_of_dates = other.sql.startswith("(datediff(") and isinstance(other.node, exp.Sub)
    return f"cast({term.sql} as timestamp_ntz)" if has_hours and not is_of_dates else term.sql


def _with_both_zeros(listed: list[str]) -> list[str]:
    """In a list, Sail tells 0 from -0, which is what round(-0.1) gives."""
    numbers = [re.fullmatch(r"-?(\d{0,15}\.\d+|\d{1,15}\.?)D?", each) for each in listed]
    return [*listed, "-0D"] if all(numbers) and any(each and not float(each[1]) for each in numbers) else listed
