"""Each try is written once, out of sight. One that passes is renamed, so the output is whole, and was judged."""

import os
import shutil
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.engine.failures import SPARK_ERRORS, as_input_error
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import Location, nearest_existing
from synth_eval_spark.inputs.split import check_target, save_both


class Staging(ABC):
    def __init__(self, output: Location) -> None:
        self.output = output
        self.staged: list[Location] = []

    def write(self, frame: DataFrame, separator: str | None) -> Location:
        place = self._new_place()
        self.staged.append(place)
        save_both([frame], [place], separator)
        return place

    @abstractmethod
    def _new_place(self) -> Location: ...

    @abstractmethod
    def discard(self, place: Location) -> None: ...

    @abstractmethod
    def publish(self, place: Location) -> None:
        """It never replaces what has appeared at the output in the meantime."""


class _InFolder(Staging):
    def __init__(self, output: Location, path: Path, scratch: Path) -> None:
        super().__init__(output)
        self.path, self.scratch = path, scratch

    def _new_place(self) -> Location:
        scheme = "file:" if self.output.text.startswith("file:") else ""
        suffixes = "".join(self.path.suffixes[-2:])  # They say the format.
        return replace(self.output, text=f"{scheme}{self.scratch}/try{len(self.staged)}{suffixes}")

    def discard(self, place: Location) -> None:
        assert place.local
        if place.local.is_dir():
            shutil.rmtree(place.local)
        else:
            place.local.unlink()

    def publish(self, place: Location) -> None:
        assert place.local
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # Unlike a rename, a link can't replace a file. Folders, and some disks, have none.
                os.link(place.local, self.path)
                return
            if os.path.lexists(self.path):
                raise InputError(f"{self.output.text} has appeared since the mend began. It was left as it is.")
            place.local.rename(self.path)
        except OSError as error:
            raise InputError(f"Can't write {self.output.text}: {error.strerror}. Choose another place.") from None


class _InCatalog(Staging):
    def __init__(self, output: Location, spark: SparkSession) -> None:
        super().__init__(output)
        self.spark = spark

    def _new_place(self) -> Location:
        schema = [f"`{part.replace('`', '``')}`" for part in self.output.name_parts[:-1]]
        return Location(".".join([*schema, f"synth_eval_try_{uuid.uuid4().hex[:12]}"]), is_path=False)

    def discard(self, place: Location) -> None:
        with suppress(*SPARK_ERRORS):  # If the session has died, the mend's own error says more.
            self.spark.sql(f"DROP TABLE IF EXISTS {place.sql}").collect()

    def publish(self, place: Location) -> None:
        with as_input_error(f"Can't write {self.output.text}", "Check that it does not exist, and that you may."):
            self.spark.sql(f"ALTER TABLE {place.sql} RENAME TO {self.output.sql}").collect()


@contextmanager
def staging(spark: SparkSession, output: Location) -> Iterator[Staging]:
    """On leaving, every try that was not published is removed."""
    output = check_target(spark, output)
    if not output.is_path:
        tables = _InCatalog(output, spark)
        try:
            yield tables
        finally:
            for place in tables.staged:
                tables.discard(place)
    elif output.local:
        # On the output's own disk, and open to this user alone: a try that fails may give people away.
        with tempfile.TemporaryDirectory(prefix=".synth-eval-", dir=nearest_existing(output.local)) as scratch:
            yield _InFolder(output, output.local, Path(scratch))
    else:
        raise InputError(
            f"{output.text} is on Spark's file system, where it can't be put in place in one step. "
            "Name a catalog table, or a path on a disk that this machine shares with Spark."
        )
