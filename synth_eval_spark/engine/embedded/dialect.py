"""Reword a user's SQL so that Sail gives the answer that Spark would, or refuse it."""

import re
from collections.abc import Callable, Iterator

from synth_eval_spark.engine.embedded import functions
from synth_eval_spark.errors import InputError

TypeOf = Callable[[str], str]  # From an expression to the name of its type.

_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?\*/ | [rR](?:'[^']*'|"[^"]*") | [xX]'[^']*' | '(?:[^'\\]|\\.|'')*' | "(?:[^"\\]|\\.|"")*"
    | `(?:[^`]|``)*` | (?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]\d))(?:[eE][-+]?\d+)?\w* | \w+ | [<>=!]+ | \|\| | :: | \S""",
    re.VERBOSE | re.DOTALL,
)
_DECIMAL = re.compile(r"\d+\.\d*|\.\d+")
_KEYWORD = re.compile("and|between|case|div|else|for|from|i?like|in|not|or|regexp|rlike|then|when", re.IGNORECASE)
_ASCII_CLASSES = {"d": "digit", "s": "space", "w": "word"}
_INTERVAL_OF_HOURS = re.compile(r"[-+] interval (?:[-+ \d.]|'[^']*'|days?|to)*'?[^']*?(?:hour|minute|second)", re.I)
_ARITHMETIC = {"+", "-", "*", "/", "%"}
_CLOSING = {"(": ")", "[": "]"}


def for_sail(sql: str, type_of: TypeOf, any_column: str = "null") -> str:
    """SQL that is not well formed stays so, and the engine reports it."""
    tokens = [token for token in _TOKEN.findall(sql) if not token.startswith(("--", "/*"))]
    return ", ".join(_items(_kept_apart(tokens, any_column), None, type_of))


def _kept_apart(tokens: list[str], any_column: str) -> Iterator[str]:
    """Sail takes x ^ x for 0, and x IN (1, 2) AND x IN (3, 4) for false, although x may be null.

    So a term that changes nothing, and that Sail can't see through, goes between the two sides.
    """
    betweens, has_lists = 0, sum(token.lower() in ("and", "in", "or") for token in tokens) > 1  # It makes lists too.
    for place, token in enumerate(tokens):
        word = token.lower()
        if word == "between":
            betweens += 1
        elif word == "and" and betweens:
            betweens -= 1
        elif word in ("and", "or") and has_lists:
            yield from (word, f"(hash(string({any_column})) % 2 {'<' if word == 'and' else '>'} 2)")
        elif word == "^":
            yield from ("+", str(place), "-", str(place))
        yield token


def _items(tokens: Iterator[str], closing: str | None, type_of: TypeOf) -> list[str]:
    """What lies between the commas, up to the closing bracket. A call or a bracket becomes one term."""
    items: list[list[str]] = [[]]
    for token in tokens:
        terms = items[-1]
        if token == closing:
            break
        if token == ",":
            items.append([])
        elif token == "(" and terms and re.fullmatch(r"cast\(.* as (decimal|dec|numeric)\)", terms[-1], re.I | re.S):
            terms[-1] = f"{terms[-1][:-1]}({', '.join(_items(tokens, ')', type_of))}))"  # As in a::decimal(5, 1).
        elif token in _CLOSING:
            inner = _items(tokens, _CLOSING[token], type_of)
            if token == "(" and terms and _is_a_function(terms[-1]):
                terms[-1] = _call(terms[-1].strip("`").lower(), inner, type_of)
            elif token == "[" and terms:
                terms[-1] += f"[{', '.join(inner)}]"
            else:
                inner = _with_both_zeros(inner) if terms and terms[-1].lower() == "in" else inner
                terms.append(f"{token}{', '.join(inner)}{_CLOSING[token]}")
        elif terms[-1:] == ["::"] and len(terms) > 1:
            terms[-2:] = [_call("cast", [f"{terms[-2]} as {token}"], type_of)]
        else:
            terms.append(_with_quotes_escaped(token))
    else:
        if closing:
            raise InputError(f"it lacks a closing {closing}")
    return [_joined(terms, type_of) for terms in items]


def _is_a_function(term: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]\w*|`[^`]*`", term)) and not _KEYWORD.fullmatch(term)


def _with_quotes_escaped(token: str) -> str:
    """Sail would drop the apostrophe of 'Crohn''s'."""
    quote = token[0]
    if quote not in "'\"" or len(token) == 1:
        return token
    return quote + re.sub(rf"(\\.)|{quote * 2}", lambda found: found[1] or f"\\{quote}", token[1:-1]) + quote


def _call(name: str, arguments: list[str], type_of: TypeOf) -> str:
    if name == "varchar":  # In a cast, Spark pays no heed to the length.
        return "string"
    if name not in functions.FUNCTIONS:
        raise _for_spark(f"the function {name}")
    if name in functions.WITHOUT_A_SCALE and len(arguments) > 1:
        raise _for_spark(f"{name} with a scale")
    if name in ("extract", "date_part", "datepart"):
        _require_a_date_field(arguments, type_of)
    if name in functions.TAKING_A_PATTERN:
        arguments = _with_java_patterns(name, arguments)
    if name in functions.ADDITIONS and len(arguments) == 3:
        return functions.later(*arguments)
    if name in functions.DIFFERENCES and len(arguments) == 3:
        return functions.units_between(*arguments)
    if name == "round" and len(arguments) == 2 and type_of(arguments[0]) == "double":
        return functions.rounded(*arguments)
    if name.endswith("cast") and arguments[0].lower().endswith(" as string"):
        name, arguments = "string", [arguments[0][: -len(" as string")]]
    if name in functions.JOINING_TEXT:
        arguments = [_as_text(each, type_of) for each in arguments]
    if name in functions.TAKING_TEXT_FIRST and " from " not in arguments[0].lower():
        arguments = [_as_text(arguments[0], type_of), *arguments[1:]]
    mended = functions.MENDED.get((name, len(arguments)))
    return mended.format(*arguments) if mended else f"{name}({', '.join(arguments)})"


def _require_a_date_field(arguments: list[str], type_of: TypeOf) -> None:
    field, *source = re.split(" from ", " from ".join(arguments), maxsplit=1, flags=re.IGNORECASE)
    known = {"day"} if "interval" in type_of("".join(source)) else functions.DATE_FIELDS
    if field.strip("'\"").lower() not in known:
        raise _for_spark(f"the field {field} of that value")


def _with_java_patterns(name: str, arguments: list[str]) -> list[str]:
    text, pattern, others = arguments[:1], arguments[1:2], arguments[2:]
    if name == "split" and pattern and re.fullmatch(r"""[rR]?['"](?:(?:\\*.|\[.*?\])[*?])*['"]""", pattern[0]):
        raise _for_spark("split at a pattern that matches empty text")
    if name == "regexp_replace":  # Sail would take $1x for a group named 1x.
        others = [re.sub(r"(?<!\\)\$(\d)", r"${\1}", each) for each in others]
    return [*text, *map(_as_in_java, pattern), *others]


def _as_in_java(pattern: str) -> str:
    r"""There, \w and its like are of ASCII alone, and [:alpha:] is only a list of letters."""

    def spelled(found: re.Match[str]) -> str:
        name = _ASCII_CLASSES.get(found[1].lower())
        return f"[[:{'^' * found[1].isupper()}{name}:]]" if name else found[0]

    if re.search(r"\[:\^?[a-z]+:\]", pattern):
        raise _for_spark("a class such as [:alpha:]")
    backslash = r"\\" if pattern.lower().startswith(("r'", 'r"')) else r"\\\\"
    return re.sub(rf"{backslash}({backslash}|.)", spelled, pattern)


def _as_text(sql: str, type_of: TypeOf) -> str:
    kind, first = type_of(sql), sql.lstrip("(").partition(" - ")[0]
    is_a_difference = " - " in sql and kind in ("integer", "long") and first.count("(") == first.count(")")
    if "interval" in kind or (is_a_difference and "case" not in first.lower().split() and type_of(first) == "date"):
        raise _for_spark("the time between two dates as text")  # Sail has days where Spark has an interval.
    if kind == "double":
        return functions.double_as_text(sql)
    return f"cast({sql} as string)" if kind.startswith("timestamp") else sql


def _with_both_zeros(listed: list[str]) -> list[str]:
    """In a list, Sail tells 0 from -0, which is what round(-0.1) gives."""
    numbers = [re.fullmatch(r"(?:- )?(\d{0,15}\.\d+|\d{1,15}\.?)D?", each) for each in listed]
    return [*listed, "-0D"] if all(numbers) and any(each and not float(each[1]) for each in numbers) else listed


def _joined(terms: list[str], type_of: TypeOf) -> str:
    """Mend the operators. From the right, so that the operand of a ~ is mended already."""
    terms = list(terms)
    for place in reversed(range(len(terms))):
        term, before, after = terms[place], terms[max(place - 2, 0) : place], terms[place + 1 :]
        if term == "~":  # Sail simplifies ~(a | b) wrongly.
            length = 1 + next((n for n, each in enumerate(after) if each not in ("+", "-")), 0)
            if after[length - 1 : length] and after[length - 1].lower() == "case":
                raise _for_spark("~ before CASE without brackets")
            terms[place : place + 1 + length] = [f"((-1) ^ ({' '.join(after[:length])}))"]
        elif term == "/":  # Sail's decimals keep too few digits of a quotient.
            terms[place] = "* 1D /"
        elif "||" in before[-1:] + after[:1] and _is_a_value(term, after):
            if not _ARITHMETIC.isdisjoint(each[0] for each in before[-1:] + after[:1]):
                raise _for_spark("|| beside arithmetic without brackets")
            terms[place] = _as_text(term, type_of)
        elif term.lower() in ("rlike", "regexp") and after:
            terms[place + 1] = _as_in_java(after[0])
        elif _DECIMAL.fullmatch(term) and _stands_alone(before, after):
            terms[place] += "D"  # To compare a double with a decimal, Sail would round the double.
        elif _INTERVAL_OF_HOURS.match(" ".join(after[:6])) and _is_a_date(term, before, type_of):
            terms[place] = f"cast({term} as timestamp_ntz)"  # Sail would drop the hours.
    return " ".join(terms)


def _is_a_value(term: str, after: list[str]) -> bool:
    """Whether it is one by itself, and not a piece of CASE ... END or of DATE '2020-01-01'."""
    return term.lower() not in ("case", "end") and not any(each[0] in "'\"" for each in (term, *after[:1]))


def _stands_alone(before: list[str], after: list[str]) -> bool:
    """Whether a number is outside any arithmetic. A minus after a comparison or a keyword is only its sign."""
    if before[-1:] == ["-"] and (len(before) == 1 or before[0][0] in "<>=!" or _KEYWORD.fullmatch(before[0])):
        before = []
    return not {each[0] for each in before[-1:] + after[:1]} & _ARITHMETIC and "interval" not in map(str.lower, before)


def _is_a_date(term: str, before: list[str], type_of: TypeOf) -> bool:
    is_of_an_interval = "interval" in map(str.lower, before)
    return term[0] not in "'\"" and term.lower() != "end" and not is_of_an_interval and type_of(term) == "date"


def _for_spark(what: str) -> InputError:
    return InputError(f"the embedded engine is not known to work out {what} as Spark does. Use engine spark")
