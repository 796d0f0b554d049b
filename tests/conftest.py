import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from synth_eval_spark.cli.main import main
from synth_eval_spark.engine.embedded.session import embedded_session
from synth_eval_spark.engine.spark import session
from synth_eval_spark.threads import collect_garbage_seldom
from tests.support.processes import INTERPRETED, QUICK_CONNECT, QUICK_JVM

collect_garbage_seldom()
settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


# What reads files, types and hands rows to Python is written for each engine. The rest of a scan is shared.
ENGINES_DIFFER = {"engine", "inputs", "profiling"}


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["embedded", "spark", "connect"], default="embedded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)
            if item.path.relative_to(config.rootpath).parts[1] in ENGINES_DIFFER:
                item.add_marker(pytest.mark.differs)
            if item.get_closest_marker("jvm") and config.getoption("engine") == "embedded":
                item.add_marker(pytest.mark.skip(reason="It needs --engine spark"))


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    """The one session, of the engine that `--engine` names."""
    engine = request.config.getoption("engine")
    if engine == "embedded":
        with embedded_session() as started:
            yield started
        return
    options = QUICK_JVM | {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
    if engine == "connect":
        from delta import configure_spark_with_delta_pip
        from pyspark.sql import SparkSession

        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ["PYTHONPATH"] = str(request.config.rootpath)  # Its workers start elsewhere, and run tests' kernels.
        options |= QUICK_CONNECT | session.DELTA_SETTINGS
        builder = SparkSession.builder.remote(options.pop("spark.master")).config(map=options)
        started = configure_spark_with_delta_pip(builder).getOrCreate()
        assert "connect" in type(started).__module__
    else:
        started = session.get_session(options, (), delta=True)
    yield started
    started.stop()


@pytest.fixture
def generated_code(spark, request):
    """Spark then compiles each query, as it does for users."""
    changed = {} if request.config.getoption("engine") == "embedded" else INTERPRETED
    for name in changed:
        spark.conf.unset(name)
    yield
    for name, value in changed.items():
        spark.conf.set(name, value)


@pytest.fixture(scope="session")
def adult():
    if "SYNTH_EVAL_ADULT" not in os.environ:
        pytest.skip("SYNTH_EVAL_ADULT does not name the folder of the Adult files")
    return Path(os.environ["SYNTH_EVAL_ADULT"])


@pytest.fixture
def command(capsys):
    """Run `synth-eval` in this process. Returns its exit code, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    return run
