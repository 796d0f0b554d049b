import pyspark
import pytest

from synth_eval_spark import evaluate
from synth_eval_spark.engine.table import Content
from tests.support.tables import score

pytestmark = [pytest.mark.connect, pytest.mark.skipif(pyspark.__version__ < "4", reason="Spark 3.5 has no collations")]


@pytest.fixture
def tables(spark):
    plain = spark.range(40).selectExpr(
        "if(id % 2 = 0, 'Female', 'Male') as sex", "concat('Job ', char(65 + id % 5)) job"
    )
    return plain, plain.selectExpr("sex collate UTF8_LCASE as sex", "job collate UNICODE_CI_AI as job")


@pytest.mark.jvm
def test_collated_text_hashes_as_plain_text_does_without_the_help_of_a_cast(tables):
    plain, collated = (Content.of(table).frame.selectExpr("xxhash64(_slot0, _slot1)").collect() for table in tables)
    assert collated == plain


@pytest.mark.jvm
def test_a_copy_of_a_collated_table_is_found_and_where_treats_both_alike(tables):
    plain, collated = tables
    result = evaluate(collated, plain, only="copies", where="sex = 'Male' or sex = 'FEMALE'")
    assert [each.rows for each in result._record.run.inputs] == [20, 20]
    assert score(result, "exact_match_rate").value == 1
