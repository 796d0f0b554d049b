"""An expression as a tree that has Spark's grouping, and keeps each call and number as it was written.

Left to itself, sqlglot turns calls into others that suit every database, and reserves words that Spark does not.
"""

import re
from collections.abc import Iterator

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError
from sqlglot.tokens import Token, TokenType

from synth_eval_spark.config.sql.names import as_written, is_a_word, tokens_of

UnsignedShift = exp.Coalesce  # sqlglot lacks >>>. It is read as ??, which Spark lacks and which binds alike.

_CALL = "called_"  # Before a function's name, so that sqlglot does not know it.
_OPERATORS = re.compile("and|between|case|div|else|for|from|i?like|in|not|or|regexp|rlike|then|when")
_KEYWORDS = re.compile(f"{_OPERATORS.pattern}|as|distinct|end|escape|false|is|null|true|unknown")
_LIKELY_COLUMNS = ("case", "for", "from")  # Spark takes these for columns where they make no sense as keywords.
_WITH_OWN_GRAMMAR = re.compile("(try_)?cast|extract|position|substr(ing)?|trim")
_INTERVAL = re.compile(r"""interval\s*[-+]?\s*(['"]|[\d.]+\s+(year|month|week|day|hour|minute|second|mi))""", re.I)
_TIGHTNESS: dict[type, int] = {exp.BitwiseOr: 0, exp.BitwiseXor: 1, exp.BitwiseAnd: 2, exp.DPipe: 4}
_TIGHTNESS |= {exp.BitwiseLeftShift: 3, exp.BitwiseRightShift: 3, UnsignedShift: 3}


def parse(sql: str) -> exp.Expr | None:
    """None if it is not one expression that sqlglot can read."""
    return _parse(sql, columns=()) or _parse(sql, columns=_LIKELY_COLUMNS)


def _parse(sql: str, columns: tuple[str, ...]) -> exp.Expr | None:
    tokens = tokens_of(sql)
    if not tokens:
        return None
    try:
        trees = Dialect.get_or_raise("spark").parser().parse_into(exp.Condition, _plain(tokens, sql, columns), sql)
    except ParseError:
        return None
    if len(trees) != 1 or trees[0] is None:
        return None
    top = exp.Paren(this=trees[0])
    for node in list(top.walk()):
        if isinstance(node, exp.Anonymous):
            node.set("this", node.name.removeprefix(_CALL))
        elif type(node) in _TIGHTNESS:
            _regroup(node)
    return top.this.pop()


def operands(node: exp.Expr) -> list[exp.Expr]:
    return [node.this, node.expressions[0] if isinstance(node, UnsignedShift) else node.expression]


def _regroup(node: exp.Expr) -> None:
    """sqlglot takes | ^ & << >> and || from left to right. In Spark each binds more tightly than the one before."""
    left = node.this
    if type(left) in _TIGHTNESS:
        _regroup(left)
        left = node.this
    if _TIGHTNESS.get(type(left), 5) < _TIGHTNESS[type(node)]:
        middle = operands(left)[1]
        node.replace(left.pop())
        middle.replace(node)
        node.set("this", middle)
        _regroup(node)


def _plain(tokens: list[Token], sql: str, columns: tuple[str, ...]) -> list[Token]:
    tokens = list(_whole(tokens, sql))
    kinds = [*(token.token_type for token in tokens), None]
    for place, token in enumerate(tokens):
        word, is_quoted = token.text.lower(), token.token_type == TokenType.IDENTIFIER
        is_a_type = kinds[place - 1] in (TokenType.ALIAS, TokenType.DCOLON) or kinds[place + 1] == TokenType.STRING
        if is_a_type or not is_a_word(token, sql) or _INTERVAL.match(sql, token.start):
            continue
        if kinds[place + 1] == TokenType.L_PAREN and not _OPERATORS.fullmatch(word):
            token.token_type, token.text = TokenType.VAR, word if _WITH_OWN_GRAMMAR.fullmatch(word) else _CALL + word
        elif word in columns:
            token.token_type = TokenType.IDENTIFIER
        elif not is_quoted and not _KEYWORDS.fullmatch(word):
            token.token_type = TokenType.VAR
    return tokens


def _whole(tokens: list[Token], sql: str) -> Iterator[Token]:
    """sqlglot makes several tokens of 1.5BD, of 'Crohn''s' and of >>>, and one of ~~."""
    place = 0
    while place < len(tokens):
        token, place = tokens[place], place + 1
        if token.token_type == TokenType.NUMBER and token.text != as_written(token, sql):
            token.text, place = as_written(token, sql), place + 2
        elif sql.startswith(">>>", token.start):
            token.token_type, place = TokenType.DQMARK, place + 2
        elif set(as_written(token, sql)) == {"~"}:
            token.token_type = TokenType.TILDE
            yield from [token] * (len(token.text) - 1)
        elif token.token_type == TokenType.RAW_STRING:
            token.token_type = TokenType.STRING
        while token.token_type == TokenType.STRING and tokens[place:] and tokens[place].token_type == TokenType.STRING:
            between = sql[token.end : tokens[place].start + 1]
            token.text += (between[0] if between in ("''", '""') else "") + tokens[place].text
            token.end, place = tokens[place].end, place + 1
        yield token
