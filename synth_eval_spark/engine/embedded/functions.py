"""The SQL functions that users may call on the embedded engine. A test holds each against Spark.

Sail has many more, but some give another answer than Spark's, with no error.
"""

import re
from collections.abc import Sequence

from synth_eval_spark.engine.embedded.coercion import Term, as_double, as_text, for_spark, in_one_type, quotient

_OF_DOUBLES = (
    "acos asin atan atan2 cbrt cos cosh degrees exp expm1 hypot isnan ln log log10 log1p log2 nanvl pow power radians "
    "sign signum sin sinh sqrt tan tanh width_bucket"
)
_OF_NUMBERS = (
    "abs bit_count bit_get ceil ceiling floor getbit greatest least mod negative pi pmod positive round shiftleft "
    "shiftright try_add try_divide try_mod try_multiply try_subtract"
)
_OF_TEXT = (
    "ascii btrim char char_length character_length chr concat concat_ws contains crc32 endswith find_in_set instr "
    "lcase left len length levenshtein locate lower lpad ltrim md5 octet_length position regexp_count regexp_extract "
    "regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim sha1 sha2 size "
    "soundex split split_part startswith substr substring substring_index translate trim ucase upper"
)
_OF_DATES = (
    "add_months curdate current_date current_timestamp date_add date_diff date_format date_from_unix_date date_part "
    "date_sub date_trunc dateadd datediff datepart day dayname dayofmonth dayofweek dayofyear extract from_unixtime "
    "hour last_day make_date make_timestamp minute month monthname months_between next_day now quarter second "
    "timestamp_seconds timestampadd timestampdiff to_date to_timestamp to_unix_timestamp trunc unix_date unix_seconds "
    "unix_timestamp weekday weekofyear year"
)
_OTHERS = (
    "array array_contains array_max array_min array_size bigint boolean cardinality cast coalesce date dec decimal "
    "double element_at equal_null float get hash if ifnull int isnotnull isnull nullif nullifzero numeric "
    "nvl nvl2 smallint string timestamp tinyint try_cast try_element_at xxhash64 zeroifnull"
)
FUNCTIONS = frozenset(f"{_OF_DOUBLES} {_OF_NUMBERS} {_OF_TEXT} {_OF_DATES} {_OTHERS}".split())
_DATE_FIELDS = frozenset(["year", "quarter", "month", "week", "day", "doy", "hour", "minute", "second"])

_WHOLE_DAYS = "int(timestampdiff(second, {1}, {2}) div 86400)"
_UNITS_BETWEEN = (  # Sail counts the midnights between two times, and Spark the whole days.
    "timestampdiff({0}, cast(date({1}) as timestamp_ntz), "
    f"cast(date_add(date({{1}}), {_WHOLE_DAYS}) as timestamp_ntz))"
)
_SUBSTRING = "substr({0}, {1}, if(isnull(({1}) + ({2})), null, greatest(({2}) + least(({1}) + length({0}), 0), 0)))"
_POWER = "if(isnan(pow({0}, {1})), double('nan'), pow({0}, {1}))"
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

# What gives Spark's answer, by a function's name and the number of its arguments.
_MENDED = {
    ("array_contains", 2): (  # An unknown element may be the one.
        "if(({1}) is null, null, array_contains({0}, {1}) or if(size(array_compact({0})) < size({0}), null, false))"
    ),
    ("isnan", 1): "coalesce(isnan({0}), false)",
    ("left", 2): "left({0}, if(({1}) < 0, 0, {1}))",
    ("right", 2): "right({0}, if(({1}) < 0, 0, {1}))",
    ("log", 1): "ln({0})",
    ("log", 2): "if(({0}) > 0, log({0}, {1}), null)",
    ("pow", 2): _POWER,
    ("power", 2): _POWER,
    ("sqrt", 1): "abs(sqrt({0}))",  # Sail's NaN has a sign, by which it is less than any number.
    ("string", 1): "cast({0} as string)",
    ("substr", 3): _SUBSTRING,
    ("substring", 3): _SUBSTRING,
    ("weekday", 1): "((dayofweek({0}) + 5) % 7)",
    ("zeroifnull", 1): "coalesce({0}, 0)",
}
CASTS = ("bigint", "decimal", "double", "float", "int", "smallint", "tinyint")
_DIFFERENCES = ("date_diff", "datediff", "timestampdiff")
_ADDITIONS = ("date_add", "dateadd", "timestampadd")
_TIMES = ("timestamp", "timestamp_ntz")
_JOINING_TEXT = ("concat", "concat_ws")
_TAKING_TEXT_FIRST = frozenset(f"{_OF_TEXT} string".split()) - {"char", "chr", *_JOINING_TEXT}
# From which argument on they have one type.
_CHOOSING = {"if": 1, "nvl2": 1, "array": 0, "coalesce": 0, "greatest": 0, "ifnull": 0, "least": 0, "nvl": 0}
_TRUNCATIONS = ("year", "yyyy", "yy", "quarter", "month", "mon", "mm", "week")
# Named classes, \v, a possessive repeat, and a range that ends in a hyphen. Other escapes are passed over.
_NOT_AS_IN_JAVA = re.compile(r"(\[:\^?[a-z]+:]|\\[pP]\{[A-Z]\w{2,}}|\\v|[*+?]\+(?![^\[]*])|--])|\\.")
_ASCII_CLASSES = {"d": "digit", "s": "space", "w": "word"}


def call(name: str, terms: Sequence[Term]) -> str:
    _require_known(name, terms)
    arguments = _converted(name, terms)
    if name in _ADDITIONS and len(terms) == 3:
        return _later(*terms)
    if name in _DIFFERENCES and len(terms) == 3:
        return _units_between(*arguments)
    if name == "round" and len(terms) == 2 and terms[0].kind == "double":
        return rounded(*arguments)
    if name == "try_divide" and len(terms) == 2:
        return f"if({terms[1].sql} = 0, null, {quotient(*terms)})"
    if name == "nullif" and len(terms) == 2 and terms[0].kind != terms[1].kind:  # It has the type of the first.
        return f"if({' = '.join(in_one_type(terms, compared=True))}, null, {terms[0].sql})"
    if name == "array_contains" and len(terms) == 2 and terms[1].kind in ("decimal", "double"):
        arguments = [f"cast({arguments[0]} as array<double>)", as_double(terms[1])]
    if (name.startswith("regexp_") or name == "split") and len(terms) > 1:
        arguments[1] = as_in_java(terms[1])
    if name == "regexp_replace":  # Sail would take $1x for a group named 1x.
        arguments[2:] = [re.sub(r"(?<!\\)\$(\d)", r"${\1}", each) for each in arguments[2:]]
    mended = _MENDED.get((name, len(arguments)))
    return mended.format(*arguments) if mended else f"{name}({', '.join(arguments)})"


def _require_known(name: str, terms: Sequence[Term]) -> None:
    if name not in FUNCTIONS:
        raise for_spark(f"the function {name}")
    if name == "to_timestamp" and len(terms) == 1 and terms[0].kind not in ("string", "date", *_TIMES):
        raise for_spark("to_timestamp of a number")
    if len(terms) < 2:
        return
    if name in ("ceil", "ceiling", "floor"):  # Sail would round to the nearest first.
        raise for_spark(f"{name} with a scale")
    if name in ("date_part", "datepart"):
        field = terms[0].node.name
        if field.lower() not in ({"day"} if terms[1].is_an_interval else _DATE_FIELDS):
            raise for_spark(f"the field {field} of that value")
    if name == "trunc" and terms[1].node.name.lower() not in _TRUNCATIONS:
        raise for_spark("trunc to that unit")
    if name in ("split", "regexp_count", "regexp_substr") and _matches_empty_text(terms[1]):
        raise for_spark(f"{name} with a pattern that matches empty text")
    if name == "regexp_replace" and any("\\" in each.node.name for each in terms[2:] if each.node.is_string):
        raise for_spark("a backslash in a replacement (a group is written $1)")


def _matches_empty_text(pattern: Term) -> bool:
    try:
        return pattern.node.is_string and re.fullmatch(pattern.node.name, "") is not None
    except re.error:  # Python lacks some of Java's forms.
        return False


def _converted(name: str, terms: Sequence[Term]) -> list[str]:
    written = [term.sql for term in terms]
    if name in _CHOOSING:
        return written[: _CHOOSING[name]] + in_one_type(terms[_CHOOSING[name] :])
    if name == "equal_null":
        return in_one_type(terms, compared=True)
    if name in _OF_DOUBLES.split():
        return [as_double(term) for term in terms]
    if name in _JOINING_TEXT:
        return [as_text(term) for term in terms]
    return [*map(as_text, terms[:1]), *written[1:]] if name in _TAKING_TEXT_FIRST else written


def as_in_java(pattern: Term) -> str:
    r"""There, \w and its like are of ASCII alone, and [:alpha:] is only a list of letters."""

    def spelled(found: re.Match[str]) -> str:
        if found[1] in "<>":  # To Sail, \< is the start of a word.
            return found[1]
        name = _ASCII_CLASSES.get(found[1].lower())
        return f"[[:{'^' * found[1].isupper()}{name}:]]" if name else found[0]

    if unlike := next(filter(None, _NOT_AS_IN_JAVA.findall(pattern.sql.replace("\\\\", "\\"))), None):
        raise for_spark(f"{unlike} in a pattern")
    return re.sub(r"\\\\(\\\\|.)", spelled, pattern.sql)


def _later(unit: Term, count: Term, time: Term) -> str:
    """Sail's own function is an hour out across a change of the clocks."""
    if months := _MONTHS_IN.get(unit.sql.lower()):
        return f"(cast({time.sql} as timestamp_ntz) + make_interval(0, int({count.sql}) * {months}))"
    start = time.sql if time.kind in _TIMES else f"cast({time.sql} as timestamp_ntz)"  # A date would drop the hours.
    return f"(({start}) + bigint({count.sql}) * interval 1 {unit.sql})"


def _units_between(unit: str, start: str, end: str) -> str:
    if unit.strip().lower().endswith(("second", "minute", "hour")):
        return f"timestampdiff({unit}, {start}, {end})"
    return _UNITS_BETWEEN.format(unit, start, end)


def rounded(number: str, digits: str) -> str:
    """Spark rounds a double as it is written, so that 1.005 becomes 1.01."""
    as_written = f"try_cast(string({number}) as decimal(38, 20))"
    return f"coalesce(double(string(round({as_written}, {digits}))), round({number}, {digits}))"
