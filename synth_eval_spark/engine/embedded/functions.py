"""The SQL functions that users may call on the embedded engine. A test holds each against Spark.

Sail has many more, but some give another answer than Spark's, with no error.
"""

_OF_NUMBERS = (
    "abs acos asin atan atan2 bit_count bit_get cbrt ceil ceiling cos cosh degrees exp expm1 floor getbit greatest "
    "hypot least ln log log10 log1p log2 mod negative pi pmod positive pow power radians round shiftleft shiftright "
    "sign signum sin sinh sqrt tan tanh try_add try_divide try_mod try_multiply try_subtract width_bucket"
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
    "double element_at equal_null float get hash if ifnull int isnan isnotnull isnull nanvl nullif nullifzero numeric "
    "nvl nvl2 smallint string timestamp tinyint try_cast try_element_at xxhash64 zeroifnull"
)
FUNCTIONS = frozenset(f"{_OF_NUMBERS} {_OF_TEXT} {_OF_DATES} {_OTHERS}".split())
DATE_FIELDS = frozenset(["year", "quarter", "month", "week", "day", "doy", "hour", "minute", "second"])

_WHOLE_DAYS = "int(timestampdiff(second, {1}, {2}) div 86400)"
_UNITS_BETWEEN = (  # Sail counts the midnights between two times, and Spark the whole days.
    "timestampdiff({0}, cast(date({1}) as timestamp_ntz), "
    f"cast(date_add(date({{1}}), {_WHOLE_DAYS}) as timestamp_ntz))"
)
_SUBSTRING = "substr({0}, {1}, if(isnull(({1}) + ({2})), null, greatest(({2}) + least(({1}) + length({0}), 0), 0)))"
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

# What gives Spark's answer, by a function's name and the number of its arguments.
MENDED = {
    ("array_contains", 2): "if(({1}) is null, null, array_contains({0}, {1}))",
    ("isnan", 1): "coalesce(isnan({0}), false)",
    ("left", 2): "left({0}, if(({1}) < 0, 0, {1}))",
    ("right", 2): "right({0}, if(({1}) < 0, 0, {1}))",
    ("log", 1): "ln({0})",
    ("sqrt", 1): "abs(sqrt({0}))",  # Sail's NaN has a sign, by which it is less than any number.
    ("string", 1): "cast({0} as string)",
    ("substr", 3): _SUBSTRING,
    ("substring", 3): _SUBSTRING,
    ("try_divide", 2): "(({0}) * 1D / nullif({1}, 0))",
    ("weekday", 1): "((dayofweek({0}) + 5) % 7)",
}
DIFFERENCES = ("date_diff", "datediff", "timestampdiff")
ADDITIONS = ("date_add", "dateadd", "timestampadd")
WITHOUT_A_SCALE = ("ceil", "ceiling", "floor")  # With one, Sail rounds to the nearest first.
JOINING_TEXT = ("concat", "concat_ws")
TAKING_TEXT_FIRST = frozenset(f"{_OF_TEXT} string".split()) - {"char", "chr", "position", *JOINING_TEXT}
TAKING_A_PATTERN = frozenset(name for name in FUNCTIONS if name.startswith("regexp_") or name == "split")


def later(unit: str, count: str, time: str) -> str:
    """Sail's own function is an hour out across a change of the clocks."""
    if months := _MONTHS_IN.get(unit.lower()):
        return f"(cast({time} as timestamp_ntz) + make_interval(0, int({count}) * {months}))"
    return f"(({time}) + ({count}) * interval 1 {unit})"


def units_between(unit: str, start: str, end: str) -> str:
    if unit.strip().lower().endswith(("second", "minute", "hour")):
        return f"timestampdiff({unit}, {start}, {end})"
    return _UNITS_BETWEEN.format(unit, start, end)


def rounded(number: str, digits: str) -> str:
    """Spark rounds a double as it is written, so that 1.005 becomes 1.01."""
    as_written = f"try_cast(string({number}) as decimal(38, 20))"
    return f"coalesce(double(string(round({as_written}, {digits}))), round({number}, {digits}))"


def double_as_text(number: str) -> str:
    """As Java writes it: 1.45E7 from ten million up, and 1.45E-4 below a thousandth."""
    size = f"abs({number})"
    digits = f"regexp_replace(regexp_replace(string({size}), '[eE].*|[.]', ''), '^0+|0+$', '')"
    mantissa = f"left({digits}, 1) || '.' || coalesce(nullif(substr({digits}, 2), ''), '0')"
    scientific = f"if(({number}) < 0, '-', '') || {mantissa} || 'E' || string(floor(log10({size})))"
    return f"if({size} between 1e7 and 1e308 or ({size} > 0 and {size} < 1e-3), {scientific}, string({number}))"
