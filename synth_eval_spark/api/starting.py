"""Refuse what can be refused without Spark, then find or start a session that suits the run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from synth_eval_spark.api.engines import fits_in_memory, uses_embedded
from synth_eval_spark.config.linked import qualified
from synth_eval_spark.config.people import of_table
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.config.settings import Engine, Settings
from synth_eval_spark.engine.embedded.budget import free_memory
from synth_eval_spark.engine.embedded.session import embedded_session
from synth_eval_spark.engine.limits import naming_shortages
from synth_eval_spark.engine.spark.session import for_small_tables, get_session, is_spark_frame, will_start_session
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.local_files import local_path, output_file
from synth_eval_spark.inputs.paths.locations import Location, require_writable
from synth_eval_spark.inputs.paths.overlaps import Place, require_apart
from synth_eval_spark.store.delta_schemas import delta_places
from synth_eval_spark.store.matches_file import MATCHES, check_matches_name
from synth_eval_spark.threads import clearing_up_if_stopped

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SCRATCH = "the scratch files"


@contextmanager
def started(
    settings: Settings,
    open_ended: bool = False,
    needs_candidates: bool = True,
    also_read: Sequence[Place] = (),
    also_written: Sequence[Place] = (),
    usual: Engine = "auto",
) -> Iterator["SparkSession"]:
    """A Spark session is left running, and the embedded engine is not.

    `open_ended` says that the session may go on to other work than these settings describe.
    """
    if settings.real is None or (needs_candidates and not settings.synthetic):
        missing = "real" if settings.real is None else "synthetic"
        raise InputError(f"No {missing} table was named. Set `{missing}`, or give --{missing} TABLE.")
    named = _sources(settings)
    for link in settings.linked:
        named += [(qualified(link, name), source) for name, source in _sources(of_table(settings, link))]
    locations = [(name, Location.parse(source)) for name, source in named if isinstance(source, str | os.PathLike)]
    frames = [(name, source) for name, source in named if is_spark_frame(source)]
    inputs = [*(Place(f"table {name!r}", location) for name, location in locations), *also_read]
    outputs = [*output_places(settings), *also_written]
    require_apart(outputs, inputs)
    used = [*(location for _, location in locations), *(place.location for place in also_written)]
    if uses_embedded(settings.engine or usual, settings, used, _need_of_spark(settings, bool(frames))):
        _require_present(locations)
        with naming_shortages(), embedded_session(spills=not fits_in_memory(used, free_memory())) as spark:
            yield spark
        return
    with naming_shortages():
        spark = frames[0][1].sparkSession if frames else _session(settings, locations, open_ended)
        if outputs:
            _check_with_spark(spark, outputs, inputs, frames)
        with clearing_up_if_stopped() if settings.scratch else nullcontext():
            yield spark


def _need_of_spark(settings: Settings, has_frames: bool) -> str | None:
    if has_frames:
        return "has a Spark DataFrame"
    if any(reader.format == "delta" for reader in settings.readers.values()):
        return "reads a Delta table"
    return "writes Delta tables" if settings.delta else None


def _require_present(locations: list[tuple[str, Location]]) -> None:
    for name, location in locations:
        if location.is_absent():
            raise InputError(f"There is no file or folder {location.text}, given as {name!r}. Check the path.")


def _sources(settings: Settings) -> list[tuple[str, Any]]:
    named = [(role, getattr(settings, role)) for role in ("real", "holdout", "population")]
    return [*named, *settings.synthetic.items(), *((table.name, given) for table, given in settings.releases.items())]


def output_places(settings: Settings) -> list[Place]:
    """Refuses those that can't be written."""
    files = (("the JSON file", settings.json_file), ("the HTML file", settings.html), (MATCHES, settings.matches))
    if settings.matches:
        check_matches_name(settings.matches)
    places = [Place(what, Location.of_path(output_file(file, what))) for what, file in files if file]
    if settings.scratch:
        places.append(_scratch_place(settings.scratch))
    if settings.delta:
        store = Location.parse(settings.delta)
        if store.local:
            require_writable(store.local, "the Delta tables", is_folder=True)
        places += delta_places(store)
        if not store.is_path and "." not in store.text:  # If the catalog has no such schema, it will be a folder.
            places += delta_places(Location.of_path(store.text))
    return places


def _scratch_place(given: str) -> Place:
    """Python must reach it, since Spark can't remove files. Nor is it made: who may read it is the user's to settle."""
    folder = local_path(given, "`scratch`")
    if not os.path.isdir(folder):  # noqa: PTH112 (pathlib raises for a folder that is barred.)
        raise InputError(f"`scratch` names {folder}, which is no folder. Make one that only readers of real may open.")
    require_writable(folder, _SCRATCH, is_folder=True)
    return Place(_SCRATCH, Location.of_path(given))


def _session(settings: Settings, locations: list[tuple[str, Location]], open_ended: bool) -> "SparkSession":
    if will_start_session():  # On a cluster, a path that this machine lacks may still be one that Spark has.
        _require_present(locations)
    formats = {
        settings.readers.get(name, ReaderOptions()).format or location.evident_format() for name, location in locations
    }
    delta = True if settings.delta or "delta" in formats else None if open_ended or None in formats else False
    is_small = not open_ended and all(location.is_small() for _, location in locations)
    return get_session(for_small_tables(settings.spark) if is_small else settings.spark, settings.delta_jars, delta)


def _check_with_spark(
    spark: "SparkSession", outputs: list[Place], inputs: list[Place], frames: list[tuple[str, Any]]
) -> None:
    """A catalog name has several spellings, and like a DataFrame it may stand for files."""
    from synth_eval_spark.engine.failures import without_values
    from synth_eval_spark.inputs.paths import sources  # This imports PySpark, whose absence `get_session` explains.

    with without_values():
        hidden = [sources.in_full(spark, place) for place in inputs if not place.location.is_path]
        if any(place.location.is_path for place in outputs):
            hidden += list(sources.folders_of_tables(spark, inputs))
        if any(place.location.is_here() for place in outputs):
            hidden += [file for name, frame in frames for file in sources.files_of_frame(f"table {name!r}", frame)]
        require_apart([sources.in_full(spark, place) for place in outputs], hidden)
