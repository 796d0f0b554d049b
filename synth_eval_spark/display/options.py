"""Options and commands in words, since a committee does not know the names that messages put in backticks."""

import re

QUOTED = r"""(?<!\w)'(?:\\.|[^'\\])*'|"[^"]*\""""  # This is the user's text, and stays as it is.
_NAMES = {
    "by": "the grouping column",
    "coarsened": "the list of coarsened columns",
    "generalise": "the list of roughly known columns",
    "ignore": "the list of columns to leave out",
    "kinds": "the list of column kinds",
    "limits": "the run's configuration",
    "matches": "the file of suspect rows",
    "missing": "the list of markers for missing values",
    "only": "the list of checks to run",
    "order": "ordering column",
    "person": "the setting for the person's key",
    "quasi_identifiers": "the run's configuration",
    "queries": "the number of people attacked",
    "released": "the list of earlier releases",
    "require_holdout: false": "the run's configuration",
    "where": "the filter on rows",
}
_IN_BACKTICKS = re.compile(rf"{QUOTED}|(?P<opens>^|(?<=[.?] ))?`(?P<name>[^`]+)`")


def without_options(text: str) -> str:
    return _IN_BACKTICKS.sub(_in_words, text)


def _in_words(found: re.Match[str]) -> str:
    if not (name := found["name"]):
        return found[0]
    if name.startswith("synth-eval "):
        words = f"the tool's {name.split()[1]} command"
    else:
        words = _NAMES.get(name) or f"the setting “{re.sub('[_.]', ' ', name)}”"
    return words if found["opens"] is None else words[0].upper() + words[1:]
