"""The errors that callers may catch. No message holds a value from a table."""

import difflib
from collections.abc import Iterable

DEBUG_VARIABLE = "SYNTH_EVAL_DEBUG"  # Shows the engine's own messages, which may hold values.


class SynthEvalError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(SynthEvalError):
    """A configuration, table, output or set-up that can't be used. The message names the cause and the fix."""


class RunIdTaken(InputError):
    """The Delta tables hold another run under this `run_id`."""


class ReleaseError(SynthEvalError):
    """A candidate did not pass. The message holds the reasons, and `verdict` is the worst of the candidates'."""

    def __init__(self, message: str, verdict: str = "fail") -> None:
        super().__init__(message)
        self.verdict = verdict


def suggest(name: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the choices."""
    known = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    if nearest:
        return f"Did you mean {known[nearest[0]]!r}?"
    return f"The choices are {listed(known.values(), most=30)}."


def listed(names: Iterable[str], most: int = 12) -> str:
    """Quoted names for a message, cut short so that a wide table does not bury it."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it can't drive a terminal."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)
