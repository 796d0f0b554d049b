"""On Spark a text file is parsed for a run, and for that run alone."""

from pathlib import Path

import pytest

from synth_eval_spark import evaluate
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.inputs.one_table import open_table
from tests.support.tables import people, same, values

pytestmark = pytest.mark.jvm
FILES = {"a.csv": "age,town\n{0},Leeds\n{0},York\n", "a.jsonl": '{{"age": {0}, "town": "Leeds"}}\n' * 2}


def ages(table):
    return [row[0] for row in table.frame.select(table.fields["age"].slot).collect()]


@pytest.mark.parametrize("name", FILES)
def test_a_run_keeps_what_it_parsed_and_shares_it_with_no_other(spark, tmp_path, name):
    def opened(age):
        (tmp_path / name).write_text(FILES[name].format(age))
        return open_table(spark, tmp_path / name, "real", "real", ReaderOptions(), kept=kept)

    with Lifetime() as kept:
        first, second = opened(41), opened(52)
        assert (ages(first), ages(second)) == (["41", "41"], ["52", "52"])
    assert ages(first) == ["52", "52"]  # Nothing is kept any more, so this reads the file.
    late = opened(63)  # As by a thread that outlives a failed run.
    opened(74)
    assert ages(late) == ["74", "74"]


def test_only_the_user_can_open_what_a_local_session_keeps(spark):
    assert Path(spark.conf.get("spark.local.dir")).stat().st_mode & 0o777 == 0o700


def test_kept_files_score_as_their_tables_do(spark, tmp_path):
    real, synthetic = (people(60, seed).assign(note=["two\nlines", "fine"] * 30) for seed in (0, 1))
    real.to_csv(tmp_path / "real.csv", index=False)
    synthetic.to_json(tmp_path / "synthetic.jsonl", orient="records", lines=True, date_format="iso")
    from_files = evaluate(tmp_path / "real.csv", tmp_path / "synthetic.jsonl", only=["fidelity"])
    assert values(from_files) == same(values(evaluate(real, synthetic, only=["fidelity"])))
