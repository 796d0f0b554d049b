"""Whether a run goes to Spark or to the embedded engine."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from synth_eval_spark.config.settings import Engine, Settings
from synth_eval_spark.engine.embedded.budget import free_memory
from synth_eval_spark.engine.embedded.session import CAN_BE_PRIVATE, OPEN_TO_OTHERS, is_installed
from synth_eval_spark.engine.spark.session import has_java, will_start_session
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import Location

log = logging.getLogger(__name__)

# docs/performance.md has the measurements behind these.
BYTES_FOR_A_CELL = 64
BYTES_FOR_A_ROW = 12 * BYTES_FOR_A_CELL  # At least, since some scans' records are as large for a narrow row.
_TEXT_BYTES_IN_A_ROW, _COMPRESSION = 40, 5  # On the small side, so that rows are overcounted.
_MAY_BE_TOO_LARGE = (
    "These tables may be too large for this machine's memory, so the embedded engine will need room in TMPDIR. "
    "If it stops, use engine spark."
)


def uses_embedded(engine: Engine, settings: Settings, locations: Sequence[Location], needs: str | None) -> bool:
    """`needs` is anything else about the run for which Spark is needed, such as "writes Delta tables"."""
    if engine == "spark" or (engine == "auto" and not (is_installed() and will_start_session())):
        return False
    reason = needs or next(filter(None, map(_beyond_reach, locations)), None)
    if engine == "embedded":
        if reason:
            raise InputError(f"The embedded engine can't be used, since this run {reason}. Use engine spark or auto.")
        if settings.spark:
            log.warning("The `spark` settings were not applied: the engine is embedded.")
        if not fits_in_memory(locations, free_memory()):
            log.warning(_MAY_BE_TOO_LARGE)
        return True
    if not reason and settings.spark:
        reason = "has `spark` settings"
    if not reason and not fits_in_memory(locations, free_memory()):
        if has_java():
            reason = "has tables that may be too large for the embedded engine on this machine"
        else:
            log.warning(_MAY_BE_TOO_LARGE)
    if reason:
        log.info("Using Spark, since this run %s", reason)
    return reason is None and auto_may_embed()


def auto_may_embed() -> bool:
    """Where the engine can't be closed to other accounts, only a user who names it gets it."""
    if not CAN_BE_PRIVATE and not has_java():
        raise InputError(
            f"Java was not found, and on this system {OPEN_TO_OTHERS}. Install Java 17 or later. Or, if no one else "
            "can log in here, name the engine: --engine embedded."
        )
    return CAN_BE_PRIVATE


def _beyond_reach(location: Location) -> str | None:
    if not location.is_path:
        return f"names {location.text}, which is no file here and so is taken for a table in a catalog"
    if location.local is None:
        return f"names {location.text}, which is not on this machine"
    folders = (folder for top in location.on_this_machine() for folder in (top, *top.parents))
    is_delta = location.evident_format() == "delta" or any((each / "_delta_log").is_dir() for each in folders)
    return f"names the Delta table {location.text}" if is_delta else None


def fits_in_memory(locations: Sequence[Location], free: int) -> bool:
    tops = (top for location in locations for top in location.on_this_machine())
    return sum(_memory_for(file) for top in tops for file in (top, *top.rglob("*")) if file.is_file()) <= free


def _memory_for(file: Path) -> float:
    with suppress(pa.ArrowException, OSError):  # Then it is not Parquet, and its reader will say if it should be.
        footer = pq.read_metadata(file)
        unpacked = sum(footer.row_group(place).total_byte_size for place in range(footer.num_row_groups))
        return float(footer.num_rows * max(BYTES_FOR_A_ROW, footer.num_columns * BYTES_FOR_A_CELL) + unpacked)
    text = file.stat().st_size * (_COMPRESSION if file.suffix.lower() in (".gz", ".bz2", ".orc", ".xlsx") else 1)
    return text * (1 + BYTES_FOR_A_ROW / _TEXT_BYTES_IN_A_ROW)
