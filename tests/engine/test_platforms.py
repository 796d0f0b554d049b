"""Machines and installs that are not at hand, through what they would say."""

import tomllib

import pytest
from packaging.requirements import Requirement

from synth_eval_spark.engine.failures import explained
from synth_eval_spark.engine.spark.session import _start_failure
from tests.support.processes import ROOT, finish, start

UNSET = "java.io.FileNotFoundException: HADOOP_HOME and hadoop.home.dir are unset."
WARNING = f"WARN Shell: Did not find winutils.exe: {UNSET}"
GATEWAY = RuntimeError("Java gateway process exited")


def test_a_missing_winutils_is_named_when_it_stops_the_start_or_a_write():
    message = str(_start_failure(f"{WARNING}\njava.lang.RuntimeException: {UNSET}", GATEWAY))
    assert "winutils.exe" in message
    assert "Java" not in message
    library = "java.lang.UnsatisfiedLinkError: 'boolean org.apache.hadoop.io.nativeio.NativeIO$Windows.access0()'"
    assert all("winutils.exe" in str(explained(RuntimeError(text))) for text in (UNSET, library))


def test_the_usual_warning_of_winutils_hides_no_other_cause():
    message = str(_start_failure(f"{WARNING}\njava.lang.UnsupportedClassVersionError: 61.0", GATEWAY))
    assert "UnsupportedClassVersionError" in message
    assert "winutils" not in message


def test_the_package_needs_no_py4j_of_its_own():
    # The full PySpark, unlike pyspark-client, needs py4j itself, so it is loaded before py4j is taken away.
    script = (
        "import sys, pyspark.sql; sys.modules['py4j'] = sys.modules['py4j.protocol'] = None\n"
        "import synth_eval_spark.api.steps, synth_eval_spark.engine.failures as failures\n"
        "print(*(error.__name__ for error in failures.SPARK_ERRORS))"
    )
    code, output, errors = finish(start("-c", script, cwd=ROOT))
    assert (code, output.strip()) == (0, "PySparkException"), errors


@pytest.mark.parametrize(
    ("system", "machine", "allowed"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("linux", "x86_64", True)],
)
def test_only_intel_macs_are_kept_to_a_numba_with_wheels_for_them(system, machine, allowed):
    needs = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    platform = {"sys_platform": system, "platform_machine": machine}
    numba = [each for each in needs if each.name == "numba" and (not each.marker or each.marker.evaluate(platform))]
    assert all("0.63.0" in each.specifier for each in numba) == allowed
