"""What a generator claims of differential privacy: one figure for every candidate, or one for each."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from math import inf
from typing import Annotated, Any

from pydantic import BeforeValidator

Claim = float | dict[str, float]


def _claim(given: Any, under: float, kind: str) -> Claim:
    def number(each: Any) -> float:
        with suppress(TypeError, ValueError, OverflowError):
            if not isinstance(each, bool) and 0 <= float(each) < under:
                return float(each)
        raise ValueError(f"it should be {kind}, or a mapping of candidates' names to such numbers")

    if isinstance(given, Mapping):
        return {str(name): number(each) for name, each in given.items() if each is not None}
    return number(given)


Epsilon = Annotated[Claim, BeforeValidator(partial(_claim, under=inf, kind="a number of 0 or more"))]
Delta = Annotated[Claim, BeforeValidator(partial(_claim, under=1, kind="a number from 0 to under 1, such as 1e-6"))]


def claimed_for(claim: Claim | None, candidate: str) -> float | None:
    return claim.get(candidate) if isinstance(claim, dict) else claim
