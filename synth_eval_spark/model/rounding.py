"""Rounding for bounds. A lower one goes down and an upper one up, so that what is written stays true."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from math import isfinite

DOWN, UP = ROUND_FLOOR, ROUND_CEILING


def _decimal(number: float) -> Decimal:
    """Without the last digits, or 0.1 + 0.2 would go up to 0.4."""
    return Decimal(f"{number:.12g}")


def to_places(number: float, places: int, way: str) -> float:
    return float(_decimal(number).scaleb(places).to_integral_value(way).scaleb(-places)) + 0.0


def to_digits(number: float, digits: int, way: str) -> float:
    """Significant digits."""
    return to_places(number, digits - 1 - _decimal(number).adjusted(), way) if isfinite(number) else number
