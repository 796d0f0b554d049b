"""The names in a piece of SQL. They come from its tokens, so SQL that only Spark can parse has them too."""

import re
from typing import TYPE_CHECKING, NamedTuple

from synth_eval_spark.values.parsing import column_key

if TYPE_CHECKING:
    from sqlglot.tokens import Token


class Name(NamedTuple):
    """A column's, a function's or a keyword's, with the place of its text."""

    parts: tuple[str, ...]  # Those that dots join, without their backticks.
    start: int
    end: int
    is_called: bool

    @property
    def text(self) -> str:
        return ".".join(self.parts)


def tokens_of(sql: str) -> "list[Token] | None":
    """None if a quote or a comment is never closed."""
    from sqlglot import tokenize
    from sqlglot.errors import TokenError

    try:
        # Without the bracket, a first word such as `show` would start a command, which takes the rest for its text.
        tokens = tokenize(f"({sql}", "spark")[1:]
    except TokenError:
        return None
    for token in tokens:
        token.start, token.end = token.start - 1, token.end - 1
    return tokens


def as_written(token: "Token", sql: str) -> str:
    return sql[token.start : token.end + 1]


def is_a_word(token: "Token", sql: str) -> bool:
    """Spark lets nearly any keyword name a column, so keywords count."""
    return token.token_type.name in ("VAR", "IDENTIFIER") or bool(re.fullmatch(r"[^\W\d]\w*", as_written(token, sql)))


def names_in(sql: str) -> list[Name]:
    tokens = (tokens_of(sql) if sql else None) or []
    kinds = [*(token.token_type.name for token in tokens), ""]
    names: list[Name] = []
    for place, token in enumerate(tokens):
        if is_a_word(token, sql):
            name = Name((token.text,), token.start, token.end + 1, kinds[place + 1] == "L_PAREN")
            if names and kinds[place - 1] == "DOT" and names[-1].end == tokens[place - 2].end + 1:
                first = names.pop()
                name = name._replace(parts=first.parts + name.parts, start=first.start)
            names.append(name)
    return names


def mentioned(sql: str) -> set[str]:
    """The keys of whatever could be a column."""
    return {column_key(part) for name in names_in(sql) if not name.is_called for part in name.parts} - {""}
