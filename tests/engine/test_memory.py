"""What a mend keeps on disk does not grow with its tries."""

from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.engine.memory import Memory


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
