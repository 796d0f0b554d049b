"""Whether a catalog hides some of a table's rows or values from this user, from what it says of the table.

No one answer is enough on Databricks. A table's description lacks the policies that it inherits, listing those takes a
privilege that reading does not, and some filtered tables can be read at a version while others refuse. None of this
needs Spark.
"""

import re
from dataclasses import dataclass

from synth_eval_spark.config.sql.names import names_in, tokens_of
from synth_eval_spark.engine.failures import names_a_filter

_THE_READER = {"current_user", "session_user"}  # These need no brackets.
_ABOUT_THE_READER = {"user", "is_member", "is_account_group_member", "current_recipient"}
_NAME_PART = r"(?:`(?:[^`]|``)+`|\w+)"
_TABLE_IN_A_PLAN = re.compile(rf"SubqueryAlias ({_NAME_PART}(?:\.{_NAME_PART}){{2}})$", re.MULTILINE)
_END_OF_THE_COLUMNS = ""  # DESCRIBE lists the columns, then a blank row, then facts about the table.


def tables_in_plan(plan: str) -> list[str]:
    """The catalog tables and views that an analysed plan names. Spark also files a Delta folder under `delta`."""
    names = dict.fromkeys(_TABLE_IN_A_PLAN.findall(plan))
    return [name for name in names if not name.startswith("spark_catalog.delta.")]


def table_facts(description: list[tuple[str, str]]) -> dict[str, str]:
    """From the rows of DESCRIBE TABLE EXTENDED, without those of the columns, which may be named anything."""
    rows = [((name or "").strip().lower(), text or "") for name, text in description]
    start = next((place for place, (name, _) in enumerate(rows) if name == _END_OF_THE_COLUMNS), len(rows))
    return dict(rows[start:])


def _asks_who_reads(view: str) -> bool:
    if view and tokens_of(view) is None:  # What can't be read may.
        return True
    names = [(name.parts[-1].lower(), name.is_called) for name in names_in(view)]
    return any(name in _THE_READER or (is_called and name in _ABOUT_THE_READER) for name, is_called in names)


@dataclass(frozen=True)
class Answers:
    """What the catalog said. None stands for a question that it refused."""

    facts: dict[str, str] | None
    policies: list[str] | None  # The type of each.
    version_error: str | None = None  # Why it could not be read at a version.

    @property
    def hiding(self) -> str | None:
        """What hides rows or values, as the rest of a sentence about the table."""
        facts = self.facts or {}
        if "row filter" in facts:
            return "has a row filter"
        if "# column masks" in facts:
            return "has a column mask"
        if names_a_filter(self.version_error or ""):
            return "has a row filter or column mask"
        if any(re.search("FILTER|MASK", kind.upper()) for kind in self.policies or ()):
            return "is under a policy that filters rows or masks columns"
        if _asks_who_reads(facts.get("view text", "")):
            return "is a view that depends on who reads it"
        if self.facts is None and self.version_error is not None:
            return "may have a row filter or column mask (the catalog would neither describe it nor give a version)"
        if self.policies is None and not self._is_free_of_policies:
            return "may be under a policy that filters rows or masks columns (listing those needs READ METADATA on it)"
        return None

    @property
    def should_have_had_a_version(self) -> bool:
        """Views and other formats have none, so their errors are no surprise."""
        facts = self.facts or {}
        is_delta = facts.get("provider", "").lower() == "delta" and "VIEW" not in facts.get("type", "").upper()
        return self.version_error is not None and (is_delta or self.facts is None)

    @property
    def _is_free_of_policies(self) -> bool:
        """It is outside Unity Catalog, or was read at a version, which a policy forbids for most kinds of table."""
        facts = self.facts
        if facts is None:
            return False
        if not facts or facts.get("catalog") in ("hive_metastore", "spark_catalog"):  # A temporary view has no facts.
            return True
        by_the_catalog = re.search("catalog(?:Managed|Owned)", facts.get("table properties", ""))
        return self.version_error is None and not by_the_catalog and facts.get("provider", "").lower() != "iceberg"
