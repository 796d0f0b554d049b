# Databricks notebook source
# MAGIC %md
# MAGIC # Reporting from the Delta tables
# MAGIC This needs only the results, not the package or the real data. Every query joins `runs` on `run_id` and
# MAGIC `attempt`, which hides the rows of a run that never finished.

# COMMAND ----------

dbutils.widgets.text("delta", "main.governance", "Schema of the results")

# COMMAND ----------

from pyspark.sql import Window
from pyspark.sql import functions as F


def table(name):
    return spark.table(f"{dbutils.widgets.get('delta')}.{name}")


RUN = ["run_id", "attempt"]
newest_first = Window.partitionBy("dataset").orderBy(F.desc("finished_at"))
runs = table("runs").select(*RUN, "dataset", "finished_at", F.row_number().over(newest_first).alias("age"))

# COMMAND ----------

# MAGIC %md The latest verdicts of each dataset.

# COMMAND ----------

display(
    runs.where("age = 1").join(table("verdicts"), RUN).select("dataset", "candidate", "verdict", "usable", "reasons")
)

# COMMAND ----------

# MAGIC %md Every check over time, beside its limit.

# COMMAND ----------

checks = runs.join(table("checks"), RUN).orderBy("dataset", "finished_at")
display(checks.select("dataset", "finished_at", "candidate", "metric", "value", "limit", "outcome"))

# COMMAND ----------

# MAGIC %md The least faithful columns in the latest runs.

# COMMAND ----------

columns = runs.where("age = 1").join(table("scores"), RUN).where("metric = 'hellinger'")
display(columns.select("dataset", "candidate", "column", "value", "baseline").orderBy(F.desc("value")).limit(20))
