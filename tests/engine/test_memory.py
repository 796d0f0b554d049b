"""What a mend keeps on disk does not grow with its tries."""

from itertools import count

import pytest

from synth_eval_spark.engine.keeping import Lifetime, keep
from synth_eval_spark.engine.memory import Memory, recalled_of_all


def test_what_is_made_takes_the_place_of_its_kind_unless_this_run_uses_that():
    def made(memory, kind, name):
        def make(until):
            on_disk.append(name)
            until.callback(on_disk.remove, name)
            return name

        return memory.made(kind, name.encode(), make)[1]

    on_disk = []
    with Lifetime() as kept:
        real = Memory(kept)
        for name in ("rows", "own columns", "rows"):
            made(real, "fingerprints", name)
        assert on_disk == ["rows", "own columns"]
        real.shelf.in_use.clear()
        made(made(real, "coarsened", "by 5"), "fingerprints", "rows by 5")
        assert on_disk == ["by 5", "rows by 5"]
        real.shelf.in_use.clear()
        made(real, "coarsened", "by 10")
        assert on_disk == ["by 10"]
        made(made(real, "coarsened", "by 5"), "fingerprints", "rows by 5")
        assert on_disk == ["by 10", "by 5", "rows by 5"]
    assert not on_disk


def test_what_a_thread_goes_on_to_make_after_a_failure_is_dropped_at_once():
    with Lifetime() as kept:
        real, dropped = Memory(kept), []
    real.made("fingerprints", b"", lambda until: until.callback(dropped.append, "rows"))
    assert dropped == ["rows"]


def test_a_figure_of_two_tables_is_recalled_only_beside_the_same_other():
    with Lifetime() as kept:
        real, holdout, coarser, counts = Memory(kept), Memory(kept), Memory(kept), count()
        others = holdout, holdout, coarser, None, None
        assert [recalled_of_all([real, each], "shared", counts.__next__) for each in others] == [0, 0, 1, 2, 3]


@pytest.mark.parametrize("rows", [0, 3])
def test_a_kept_frame_never_reads_as_empty_once_it_is_dropped(spark, rows):
    with Lifetime() as kept:
        frame = keep(spark.range(5).where(f"id < {rows}"), kept)
        assert frame.count() == rows
    assert frame.count() == rows
