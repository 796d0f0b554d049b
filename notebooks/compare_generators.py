# Databricks notebook source
# MAGIC %md
# MAGIC # Which generator is best?
# MAGIC One run scores several candidates, does the work on real once, and tests them against each other.

# COMMAND ----------

# Serverless compute does not promise a working folder, so the Git folder is found from this notebook's own path.
notebook = dbutils.notebook.entry_point.getDbutils().notebook().getContext().notebookPath().get()
project = "/Workspace" + notebook.removeprefix("/Workspace").rsplit("/", 2)[0]

# COMMAND ----------

# MAGIC %pip install "$project"

# COMMAND ----------

dbutils.library.restartPython()

# COMMAND ----------

dbutils.widgets.text("real", "", "Real table (the training rows)")
dbutils.widgets.text("candidates", "", "Candidates: name=table, name=table")
dbutils.widgets.text("holdout", "", "Holdout (real rows never trained on)")
dbutils.widgets.text("quasi_identifiers", "", "Columns that an attacker could know: a,b")

# COMMAND ----------

from synth_eval_spark import evaluate

entries = (entry.partition("=") for entry in dbutils.widgets.get("candidates").split(","))
result = evaluate(
    real=dbutils.widgets.get("real"),
    synthetic={name.strip(): table or name for name, _, table in entries},
    holdout=dbutils.widgets.get("holdout") or None,
    quasi_identifiers=dbutils.widgets.get("quasi_identifiers"),
)
result

# COMMAND ----------

# MAGIC %md Hellinger distance for each column, worst first. Lower is better.

# COMMAND ----------

scores = result.scores
by_column = scores[scores.metric == "hellinger"].pivot(index="column", columns="candidate", values="value")
display(by_column.loc[by_column.max(axis=1).sort_values(ascending=False).index].reset_index())

# COMMAND ----------

# MAGIC %md Do they really differ? A p-value under 0.05 suggests so. Pairs share columns, so take it as a guide.

# COMMAND ----------

display(scores[scores.metric.str.endswith("_p_value")][["candidate", "detail", "metric", "value"]])
