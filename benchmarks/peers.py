"""The other tools' side of each comparison. This runs in their own environment, and prints one line of JSON."""

import json
import sys
import time

import pandas as pd
import per_pair


def metadata(table):
    kinds = {name: "numerical" if pd.api.types.is_numeric_dtype(table[name]) else "categorical" for name in table}
    return {"columns": {name: {"sdtype": kind} for name, kind in kinds.items()}}


def duckdb_fidelity(real, synthetic, known, every):
    import duckdb

    database = duckdb.connect()
    for name, path in zip(per_pair.TABLES, (real, synthetic), strict=True):
        database.read_parquet(f"{path}/*.parquet").create_view(name)
    names, quantiles = database.table("real_rows").columns, "approx_quantile({}, [{}])"
    return per_pair.run(lambda sql: database.sql(sql).fetchall(), names, known.split(","), quantiles, int(every))


def sdmetrics_quality(real, synthetic):
    from sdmetrics.reports.single_table import QualityReport

    started = time.perf_counter()
    real, synthetic = pd.read_parquet(real), pd.read_parquet(synthetic)
    report = QualityReport()
    # By default it samples 50,000 rows, and skips the pairs that are weakly associated.
    report.num_rows_subsample, report.real_correlation_threshold, report.real_association_threshold = None, 0, 0
    report.generate(real, synthetic, metadata(real), verbose=False)
    seconds = time.perf_counter() - started
    shapes, trends = report.get_details("Column Shapes"), report.get_details("Column Pair Trends")
    found = {
        f"total_variation {row.Column}": 1 - row.Score for row in shapes.itertuples() if row.Metric == "TVComplement"
    }
    pearson = trends[trends["Metric"] == "CorrelationSimilarity"][["Column 1", "Column 2", "Real Correlation"]]
    return seconds, found | {f"association_real {first} {second}": value for first, second, value in pearson.values}


def sdmetrics_dcr(real, synthetic):
    from sdmetrics.single_table.privacy.dcr_utils import calculate_dcr

    real, synthetic = pd.read_csv(real, na_values="?"), pd.read_csv(synthetic, na_values="?")
    started = time.perf_counter()
    distances = calculate_dcr(dataset=synthetic, reference_dataset=real, metadata=metadata(real))
    return time.perf_counter() - started, {"dcr_mean": distances.mean()}


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (duckdb_fidelity, sdmetrics_quality, sdmetrics_dcr)}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
