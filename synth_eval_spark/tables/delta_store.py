"""The place that holds the Delta results, and writing a run to it.

Delta has no transaction across tables. So every row is tagged with its attempt, and the `runs` row, which makes the
attempt visible, is written last. The attempt is a digest of the result, and Delta skips a write whose tag it has seen,
so finishing a run that died adds only what is missing.
"""

import hashlib
import json
import logging
import random
import re
import time
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from functools import partial
from typing import Any

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.errors import InputError
from synth_eval_spark.results import Input, Record, require_format
from synth_eval_spark.tables.delta_schemas import SCHEMAS
from synth_eval_spark.tables.failures import SPARK_ERRORS, as_input_error, no_delta
from synth_eval_spark.tables.locations import Location, require_writable
from synth_eval_spark.threads import concurrently

log = logging.getLogger(__name__)

_TRIES = 8
_LOST_A_RACE = re.compile(
    "Concurrent|CONCURRENT|ProtocolChanged|PROTOCOL_CHANGED|METADATA_CHANGED|ALREADY_EXISTS|NON_EMPTY_LOCATION"
)


@dataclass(frozen=True)
class Store:
    spark: SparkSession
    location: Location

    @classmethod
    def at(cls, spark: SparkSession, target: Any) -> "Store":
        """A dotted name is a schema. A bare word is one if the catalog has it, and otherwise a folder."""
        location = Location.parse(target)
        if not location.is_path:
            with as_input_error(f"Can't look up schema {location.text}", "Check the name, and your access to it."):
                is_schema = spark.catalog.databaseExists(location.sql)
            if not is_schema and "." in location.text:
                raise InputError(
                    f"There is no schema {location.text}. Create it, or for a folder write ./{location.text}."
                )
            location = location if is_schema else Location.parse(f"./{location.text}")
        return cls(spark, location)

    def read(self, name: str) -> DataFrame:
        table = self.location.child(name)
        return self.spark.read.format("delta").load(table.text) if table.is_path else self.spark.table(table.sql)

    def has(self, name: str) -> bool:
        table = self.location.child(name)
        if table.local and table.local.parent.exists():
            return any(table.local.glob("_delta_log/*.json"))
        try:
            return bool(self.read(name).columns)
        except SPARK_ERRORS:
            return False

    def check(self) -> None:
        """Refuse, before the heavy work, a place that can't take the results."""
        if self.location.local:
            require_writable(self.location.local, "the Delta tables", is_folder=True)
        with self._as_output_error():
            _require_delta(self.spark)
            if not self.location.local:
                concurrently(self._create, SCHEMAS)  # Only trying can tell.
            for name in filter(self.has, SCHEMAS):
                if not SCHEMAS[name].columns.keys() <= set(self.read(name).columns):
                    raise InputError(
                        f"{self.location.child(name).text} is some other table. Name another place in `delta`."
                    )

    def finished(self, run_id: str) -> Row | None:
        found = self.read("runs").where(F.col("run_id") == run_id).collect() if self.has("runs") else []
        for run in found:
            require_format(run.format_version, f"Run {run_id!r} in {self.location.text}")
        return found[0] if found else None

    def refuse_other_run(self, run_id: str, inputs: list[Input], configuration: dict[str, Any]) -> Row | None:
        """The finished run with this id, if it is this run."""
        run = self.finished(run_id)
        if run:
            stored = json.loads(run.configuration)
            changed = [option for option in stored if stored[option] != configuration.get(option)]
            if changed or [tuple(each) for each in run.inputs] != list(map(astuple, inputs)):
                raise self._taken(run_id, f"other settings ({', '.join(changed)})" if changed else "other inputs")
        return run

    def write(self, record: Record) -> None:
        run, attempt = record.run, _attempt(record)
        self.check()
        with self._as_output_error():
            stored = self.refuse_other_run(run.run_id, run.inputs, run.configuration)
            if stored is None:
                rows = _rows(record)
                concurrently(lambda name: self._append(name, rows[name], run.run_id, attempt), list(SCHEMAS)[:-1])
                self._append("runs", rows["runs"], run.run_id, attempt)
                stored = self.finished(run.run_id)  # Another process may have got there first.
            else:
                log.info("Run %r is already in %s, so nothing was added", run.run_id, self.location.text)
        if stored is None or stored.attempt != attempt:
            raise self._taken(run.run_id, "other scores, so its inputs were not these")

    def _taken(self, run_id: str, difference: str) -> InputError:
        return InputError(
            f"Run {run_id!r} has already finished in {self.location.text}, with {difference}. Choose a new `run_id`, "
            "or repeat that run exactly, naming its Delta versions as table@v12."
        )

    def _as_output_error(self) -> Any:
        fix = "Check that you may create and append to tables there."
        return as_input_error(f"Can't write the Delta tables to {self.location.text}", fix)

    def _create(self, name: str) -> None:
        schema = SCHEMAS[name]
        statement = (
            f"CREATE TABLE IF NOT EXISTS {self.location.child(name).sql} ({schema.definition}) USING DELTA "
            f"""COMMENT "{schema.comment}" TBLPROPERTIES ('delta.appendOnly' = 'true')"""
        )
        _despite_races(lambda: self.has(name) or self.spark.sql(statement).collect())

    def _append(self, name: str, rows: list[dict[str, Any]], run_id: str, attempt: str) -> None:
        self._create(name)
        table, fields = self.location.child(name), list(SCHEMAS[name].columns)[2:]
        tagged = [(run_id, attempt, *(row[field] for field in fields)) for row in rows]
        frame = self.spark.createDataFrame(tagged, SCHEMAS[name].types).coalesce(1)
        # `runs` is tagged by the run alone, so that of two attempts at once only one lands.
        tag = f"synth-eval/{run_id}" if name == "runs" else f"synth-eval/{run_id}/{attempt}"
        writer = frame.write.format("delta").mode("append").options(txnAppId=tag, txnVersion="0")
        _despite_races(partial(writer.save, table.text) if table.is_path else partial(writer.saveAsTable, table.sql))


def _require_delta(spark: SparkSession) -> None:
    try:
        spark.sql("DESCRIBE HISTORY synth_eval_no_such_table LIMIT 1").collect()
    except ParseException:  # Only Delta's extension knows this statement.
        raise no_delta() from None
    except AnalysisException:
        pass


def _despite_races(commit: Callable[[], object]) -> None:
    for tried in range(1, _TRIES + 1):
        try:
            commit()
            return
        except SPARK_ERRORS as error:
            if tried == _TRIES or not _LOST_A_RACE.search(f"{type(error).__name__} {error}"):
                raise
            time.sleep(random.uniform(0, tried / 2))


def _attempt(record: Record) -> str:
    # Rounded, since another partitioning may change the last digits.
    scores = sorted(
        repr((score.candidate, score.place, score.value and round(score.value, 6) + 0.0)) for score in record.scores
    )
    verdicts = [(name, each.verdict) for name, each in record.candidates.items()]
    content = json.dumps(
        [record.run.configuration, list(map(astuple, record.run.inputs)), verdicts, scores], sort_keys=True
    )
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _rows(record: Record) -> dict[str, list[dict[str, Any]]]:
    run = asdict(record.run) | {
        "inputs": list(map(astuple, record.run.inputs)),
        "configuration": json.dumps(record.run.configuration),
        "warnings": record.warnings,
        "format_version": record.format_version,
    }
    return {
        "scores": list(map(_fields, record.scores)),
        "checks": list(map(_fields, record.checks)),
        "verdicts": [_fields(each) | {"candidate": name} for name, each in record.candidates.items()],
        "distributions": list(map(_fields, record.distributions)),
        "runs": [run],
    }
