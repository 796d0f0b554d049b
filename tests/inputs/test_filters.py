"""Row filters and column masks. Open-source Spark has neither, so Databricks' answers are given as text."""

import pytest
from pyspark.errors import AnalysisException

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.api.steps import _hidden
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Caveats, Table
from synth_eval_spark.inputs.catalog import read_catalog
from synth_eval_spark.inputs.filters import Answers, table_facts
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.model.record import Input
from synth_eval_spark.report.reasons import words
from tests.support.tables import people

COLUMNS = [("age", "int"), ("Row Filter", "string"), ("", ""), ("# Detailed Table Information", "")]
DELTA = [*COLUMNS, ("Type", "MANAGED"), ("Provider", "delta")]
BY_THE_CATALOG = [*DELTA, ("Table Properties", "[delta.feature.catalogManaged=supported]")]


def view(text):
    return [*COLUMNS, ("Type", "VIEW"), ("View Text", text)]


def hiding(description, policies, error):
    return Answers(description and table_facts(description), policies, error).hiding


@pytest.mark.parametrize(
    ("description", "policies", "error", "expected"),
    [
        ([*DELTA, ("Row Filter", "`main`.`rules`.`own_region` ON (region)")], [], None, "has a row filter"),
        ([*DELTA, ("", ""), ("# Column Masks", ""), ("age", "`main`.`rules`.`hide`")], [], None, "has a column mask"),
        (DELTA, [], "[COLUMN_MASKS_FEATURE_NOT_SUPPORTED.TIME_TRAVEL] Column mask", "has a row filter or"),
        (DELTA, [], "[ROW_LEVEL_SECURITY_FEATURE_NOT_SUPPORTED.TIME_TRAVEL] Row level", "has a row filter or"),
        (DELTA, [], "[ROW_LEVEL_SECURITY_COLUMN_MASK_FEATURE_NOT_SUPPORTED.DESCRIBE_HISTORY]", "has a row filter or"),
        (DELTA, None, "[FGAC_TIME_TRAVEL_NOT_SUPPORTED.DEDICATED_COMPUTE] Cannot", "has a row filter or"),
        (DELTA, ["GRANT", "ROW_FILTER"], None, "is under a policy"),
        (DELTA, ["COLUMN_MASK"], None, "is under a policy"),
        (view("SELECT * FROM t WHERE system.builtin.`is_member` /* of */ ('a')"), [], "[NO_HISTORY]", "is a view"),
        (view("SELECT * FROM t WHERE owner = 'never closed"), [], "[NO_HISTORY]", "is a view"),
        (view("SELECT * FROM t WHERE IS_ACCOUNT_GROUP_MEMBER ('north')"), [], "[NO_HISTORY]", "is a view"),
        (DELTA, None, "[A_NAME_OF_THE_FUTURE]", "may be under a policy"),
        ([*COLUMNS, ("Type", "MATERIALIZED_VIEW")], None, "[EXPECT_TABLE_NOT_VIEW]", "may be under a policy"),
        (BY_THE_CATALOG, None, None, "may be under a policy"),
        (None, [], "[A_NAME_OF_THE_FUTURE]", "may have"),
    ],
)
def test_any_one_sign_is_enough(description, policies, error, expected):
    assert hiding(description, policies, error).startswith(expected)


@pytest.mark.parametrize(
    ("description", "policies", "error"),
    [
        (DELTA, [], None),
        (DELTA, ["GRANT"], None),
        (DELTA, None, None),
        (BY_THE_CATALOG, [], None),
        (view("SELECT is_member, power_user(age) FROM t"), [], "[NO_HISTORY]"),
        ([*COLUMNS, ("Catalog", "hive_metastore"), ("Provider", "parquet")], None, "[NO_HISTORY]"),
        (COLUMNS[:2], None, "[NO_HISTORY]"),
    ],
)
def test_an_ordinary_table_shows_none(description, policies, error):
    assert hiding(description, policies, error) is None


@pytest.fixture(scope="module")
def guarded(spark):
    """Real people, a view of them that asks who is reading, and one that does not."""
    spark.sql("create schema guarded")
    everyone = people(1000, 0)[["age", "region", "income", "weight"]]
    spark.createDataFrame(everyone).write.saveAsTable("guarded.everyone")
    spark.sql("create view guarded.mine as select * from guarded.everyone where income > 0 or current_user() = 'x'")
    spark.sql("create view guarded.plain as select * from guarded.everyone where region != 'North'")
    return everyone


@pytest.mark.connect
@pytest.mark.jvm
def test_a_table_that_depends_on_its_reader_never_gives_a_pass_and_a_fail_stays(spark, guarded):
    fresh = people(1000, 1)[guarded.columns]
    options = {"only": "copies", "require_holdout": False, "limits": {"idr": None, "near_copy_risk": None}}
    result = evaluate("guarded.mine", {"fresh": fresh, "copy": guarded}, **options)
    assert result.verdicts == {"fresh": "inconclusive", "copy": "fail"}
    assert result.reasons["fresh"][0].startswith("The real table is a view that depends on who reads it")
    assert "sees every row and value" in result._record.candidates["fresh"].next_steps[0]
    assert any("guarded.mine" in warning for warning in result.warnings)
    assert len(result.reasons["fresh"]) == 3  # The rest say what the options waived, so it would otherwise pass.


def test_a_hidden_candidate_blinds_only_itself_and_a_holdout_or_population_blinds_all():
    def table(role, name, hiding):
        record = Input(role=role, name=name, source=name, version=None, pinned=False, rows=1)
        return Table(record, None, {}, ReaderOptions(), caveats=Caveats(hiding))

    real, a, b = table("real", "real", None), table("synthetic", "a", "is masked"), table("synthetic", "b", None)
    tables = Tables(real, [a, b], table("holdout", "holdout", "is masked"), table("population", "all", "is masked"))
    titles = {
        each: [words(reason)[0].split(" is masked")[0] for reason in _hidden(tables.opened, each.id)] for each in (a, b)
    }
    assert titles[b] == ["The holdout table", "The population table"]
    assert titles[a] == ["Candidate 'a'", *titles[b]]


@pytest.mark.connect
@pytest.mark.jvm
def test_views_and_other_formats_are_read_without_a_word(spark, guarded):
    spark.table("guarded.everyone").createOrReplaceTempView("for_now")
    for name in ("guarded.plain", "guarded.everyone", "for_now"):
        assert read_catalog(spark, Location.parse(name)).caveats == Caveats()


@pytest.mark.connect
@pytest.mark.jvm
def test_a_delta_table_that_gives_no_version_is_warned_of_and_a_lost_version_is_explained(spark, guarded, tmp_path):
    spark.sql(f"create table guarded.torn using delta location '{tmp_path}' as select 1 as age")
    assert read_catalog(spark, Location.parse("guarded.torn@v0")).caveats == Caveats()
    with pytest.raises(InputError, match=r"version 12 of guarded\.torn .* 7 days"):
        read_catalog(spark, Location.parse("guarded.torn@v12"))
    spark.sql("alter table guarded.torn set tblproperties ('delta.logRetentionDuration' = '30 days')")
    log = tmp_path / "_delta_log"
    (log / f"{1:020}.json").write_text("not a commit")
    for checksum in log.glob(".*.crc"):
        checksum.unlink()
    assert "could not be read at one version" in read_catalog(spark, Location.parse("guarded.torn")).caveats.warning


def test_a_filter_s_refusal_of_a_named_version_gives_the_fix_for_filters():
    with pytest.raises(InputError, match="row filter or column mask is in the way"), as_input_error("Can't", "Wait."):
        raise AnalysisException("[COLUMN_MASKS_FEATURE_NOT_SUPPORTED.TIME_TRAVEL] Column mask policies for t")


@pytest.mark.connect
@pytest.mark.jvm
def test_a_filter_is_found_beneath_a_dataframe_and_beneath_a_view(spark, guarded, tmp_path):
    def hiding(source):
        return open_table(spark, source, "real", "real", ReaderOptions()).caveats.hiding

    spark.sql("create view guarded.over as select age, region from guarded.mine")
    joined = spark.table("guarded.plain").select("age").union(spark.table("guarded.mine").select("age"))
    expected = "reads spark_catalog.guarded.mine, which is a view that depends on who reads it"
    assert [hiding(joined), hiding("guarded.over")] == [expected, expected]
    spark.table("guarded.everyone").write.format("delta").save(str(tmp_path / "kept"))
    for plain in (spark.table("guarded.plain"), spark.sql(f"select * from delta.`{tmp_path}/kept`")):
        assert hiding(plain) is None
    assert not [view for view in spark.sql("show views").collect() if view.viewName.startswith("synth_eval")]
