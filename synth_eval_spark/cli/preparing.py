"""The commands that come before a run: `init` and `split`."""

from pathlib import Path
from typing import Annotated

import typer

from synth_eval_spark.api.starting import start
from synth_eval_spark.cli import flags
from synth_eval_spark.cli.console import say
from synth_eval_spark.cli.flags import MissingFlag, ReaderFlag, flag
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.errors import InputError
from synth_eval_spark.report.starter import starter
from synth_eval_spark.tables.locations import Location, require_writable

TableArgument = Annotated[str, typer.Argument(metavar="TABLE", help="The real table: a name or path.")]


def init(
    table: TableArgument,
    output: Annotated[Path | None, flag("FILE", "Write to this new file, not to standard output.")] = None,
    missing: MissingFlag = None,
    reader: ReaderFlag = None,
) -> None:
    """Write a commented configuration for a real table, with each column's inferred kind."""
    options = {"missing": list(missing or ()), "readers": flags.readers(reader)}
    settings = Settings.parse({"real": table, **options})
    if output:
        if output.exists():
            raise InputError(f"{output} already exists. Remove it, or name another file.")
        require_writable(output, "the configuration")
    spark = start(settings, needs_candidates=False)
    from synth_eval_spark.api import real_table  # This imports PySpark, whose absence `start` explains.

    content = starter(table, *real_table.describe(spark, settings), options, settings.min_cell)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(content, encoding="utf-8")
        say(f"Wrote {output}")
    else:
        print(content, end="")


def split(
    table: TableArgument,
    train: Annotated[str, flag("TABLE", "Where the training rows go.")],
    holdout: Annotated[str, flag("TABLE", "Where the holdout goes.")],
    fraction: Annotated[float, typer.Option(help="The holdout's share of the rows.")] = 0.2,
    seed: Annotated[int, typer.Option(help="The same seed and rows give the same split.")] = 0,
    reader: ReaderFlag = None,
) -> None:
    """Split off a holdout. Do this before training a generator, and train on the rest."""
    # A bare word is a folder here: a local session forgets its catalog when the command ends.
    first, second = (Location.parse(name if "." in name else Path(name)) for name in (train, holdout))
    targets = first, second
    if not 0 < fraction < 1:
        raise InputError(f"--fraction is {fraction:g}, but should be between 0 and 1, such as 0.2.")
    if targets[0] == targets[1]:
        raise InputError("--train and --holdout name the same place. Give each its own.")
    settings = Settings.parse({"real": table, "seed": seed, "readers": flags.readers(reader)})
    writes_delta = any(not target.is_path or target.evident_format() == "delta" for target in targets)
    spark = start(settings, open_ended=writes_delta, needs_candidates=False)
    from synth_eval_spark.api import real_table

    trained, held = real_table.split(spark, settings, targets, fraction)
    print(f"Wrote {trained:,} rows to {train} and {held:,} to {holdout}. Train the generator on the first alone.")
