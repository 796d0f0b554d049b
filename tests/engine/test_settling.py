import gc
import sys
import weakref

from synth_eval_spark.engine.spark.settling import settle


class Cycle:
    def __init__(self):
        self.itself = self


def test_only_new_imports_freeze_what_is_alive(monkeypatch):
    def outlives_a_collection():
        alive = Cycle()
        watched = weakref.ref(alive)
        settle()
        del alive
        gc.collect()
        return watched() is not None

    try:
        monkeypatch.setitem(sys.modules, "just_imported", sys)
        assert [outlives_a_collection(), outlives_a_collection()] == [True, False]
    finally:
        gc.unfreeze()
