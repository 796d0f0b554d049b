import pytest

from synth_eval_spark import evaluate
from tests.support.tables import same, score, values

CLEAN = {
    "whole": "id % 23",
    "fraction": "cast(id % 17 as double) / 10",
    "third": "(id % 7) / 3",
    "flag": "id % 2",
    "day": "date_add(date '2020-03-01', cast(id % 40 as int))",
    "large": "9007199254740993 + id % 3",
    "word": "if(id % 3 = 0, 'ab', 'c')",
    "nothing": "cast(null as string)",
}
OTHER_TYPES = {
    "narrow": {
        "whole": "cast(whole as tinyint)",
        "fraction": "cast(fraction as float)",
        "third": "cast(third as float)",
        "flag": "flag = 1",
        "day": "cast(day as timestamp)",
        "large": "cast(large as decimal(38, 0))",
        "word": "rpad(word, 8)",
        "nothing": "null",
    },
    "decimal": {
        "whole": "cast(whole as decimal(10, 2))",
        "fraction": "cast(fraction as decimal(38, 10))",
        "day": "cast(day as timestamp_ntz)",
        "nothing": "cast('NaN' as double)",
    },
    "instants": {"day": "timestamp_seconds(unix_date(day) * 86400L)"},
    "text": {name: f"upper(cast({name} as string))" for name in CLEAN},
}


@pytest.fixture
def configured(spark, request):
    before = {key: spark.conf.get(key) for key in request.param}
    for key, value in request.param.items():
        spark.conf.set(key, value)
    yield spark
    assert {key: spark.conf.get(key) for key in request.param} == request.param
    for key, value in before.items():
        spark.conf.set(key, value)


@pytest.mark.parametrize(
    "configured",
    [
        {"spark.sql.ansi.enabled": "true", "spark.sql.session.timeZone": "America/New_York"},
        {"spark.sql.ansi.enabled": "false", "spark.sql.session.timeZone": "Asia/Kolkata"},
    ],
    indirect=True,
)
def test_a_copy_is_a_copy_in_any_type_mode_and_time_zone(configured):
    real = configured.range(60, numPartitions=1).selectExpr(*(f"{sql} as {name}" for name, sql in CLEAN.items()))
    candidates = {
        name: real.selectExpr(*(f"{changes.get(column, column)} as {column}" for column in CLEAN), "array(1) as nested")
        for name, changes in ({"clean": {}} | OTHER_TYPES).items()
    }
    real = real.selectExpr("*", "map(1, 2) as nested")
    result = evaluate(real, candidates, quasi_identifiers="large,day", only="fidelity,identity,copies")
    assert score(result, "exact_match_rate", "clean").value == 1
    assert score(result, "idr", "clean", detail="large").value == same(3 / 60)
    for name in OTHER_TYPES:
        assert values(result, name) == same(values(result, "clean"), 1e-6), name
    assert any("array, map" in warning and "'nested'" in warning for warning in result.warnings)


def test_kinds_are_inferred_from_real(spark):
    columns = {
        "serial": ("id", "identifier"),
        "large_serial": ("id + 4611686018427387904", "identifier"),
        "token": ("md5(string(id))", "identifier"),
        "declared": ("id", "numeric"),
        "measure": ("id / 7", "numeric"),
        "born": ("date_add(date '1950-01-01', int(id))", "numeric"),
        "ten_values": ("id % 10", "categorical"),
        "eleven_values": ("id % 11", "numeric"),
        "halves": ("id % 2 / 2", "numeric"),
        "postcode": ("lpad(id % 40, 5, '0')", "categorical"),
        "three_words": ("if(id < 30, concat('w', id % 3), string(id % 40))", "numeric"),
        "four_words": ("if(id < 30, concat('w', id % 4), string(id % 40))", "categorical"),
        "overridden": ("id % 40", "categorical"),
    }
    real = spark.range(200, numPartitions=1).selectExpr(*(f"{sql} as {name}" for name, (sql, _) in columns.items()))
    lost_zeros = real.withColumn("postcode", real["postcode"].cast("int"))
    result = evaluate(
        real, lost_zeros, quasi_identifiers="declared", kinds={"Overridden": "categorical"}, only="copies"
    )
    assert result._record.columns == {name: kind for name, (_, kind) in columns.items()}
    assert (
        score(result, "exact_match_rate").value == score(result, "identifier_overlap", column="large_serial").value == 1
    )


@pytest.mark.slow
@pytest.mark.jvm
def test_the_number_of_jobs_does_not_grow_with_the_columns(spark):
    def jobs(pairs):
        # Columns that fix one another would look like a person's key, which takes two jobs more to count.
        columns = [f"concat('v', pmod(hash(id, {n}), 3)) as c{n}" for n in range(pairs)]
        columns += [f"id / {n + 2} as n{n}" for n in range(pairs)]
        table = spark.range(50, numPartitions=1).selectExpr(*columns)
        scheduler = spark.sparkContext._jsc.sc().dagScheduler()
        before = scheduler.numTotalJobs()
        result = evaluate(table, table, quasi_identifiers="c0,c1", by="c0", only="fidelity,identity,copies")
        assert score(result, "dpc_max").value == same(0)
        return scheduler.numTotalJobs() - before

    assert jobs(2) == jobs(40) > 0
