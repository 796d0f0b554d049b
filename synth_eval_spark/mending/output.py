"""Where the mended table goes. What can be refused without an engine is refused here."""

import os
from pathlib import Path

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import SPARK_FORMATS, Location, require_writable


def output_location(given: object) -> Location:
    if not isinstance(given, str | os.PathLike):
        raise InputError("Name a place for the mended table in `output`, such as mended.parquet.")
    # As for `split`, a bare word is a folder: a local session forgets its catalog when it ends.
    is_word = isinstance(given, str) and given.strip() and "." not in given and "/" not in given
    location = Location.parse(Path(given) if is_word else given)
    if location.version is not None:
        raise InputError(f"The mended table is a new one, so it has no version {location.version}. Drop the @v.")
    if location.is_path and location.local is None:
        raise InputError(
            f"A table can't be put in place in one step at {location.text}. Name a catalog table, or a path on this "
            "machine or in a volume, and copy it from there."
        )
    return location


def require_free(location: Location) -> None:
    if location.local is None:
        return
    if os.path.lexists(location.local):
        raise InputError(f"{location.text} already exists. Remove it, or name another place.")
    if (kind := location.evident_format()) and kind not in SPARK_FORMATS:
        raise InputError(f"The mended table can't be saved as .{kind}. Name a .csv or .parquet file.")
    require_writable(location.local, "the mended table")
