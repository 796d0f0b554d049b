"""How a message names one file of a table."""

import re
from urllib.parse import unquote

from synth_eval_spark.inputs.paths.locations import Location


def part_name(file_path: str, table: Location) -> str:
    """From the path that Spark gives. Folders such as postcode=AB1 are often named after a value, which is left out."""
    if table.local and table.local.is_file():
        return table.text
    path, folder = unquote(file_path), table.text.rstrip("/").rpartition("/")[2]
    within = path.rpartition(f"/{folder}/")[2] if f"/{folder}/" in path else path.rpartition("/")[2]
    return f"{re.sub('[^/=]+/', '*/', within)} in {table.text}"
