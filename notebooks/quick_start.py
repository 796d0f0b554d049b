# Databricks notebook source
# MAGIC %md
# MAGIC # May this synthetic table be released?
# MAGIC Run the first four cells, fill in the widgets, then run the rest. The first three install the package from
# MAGIC this notebook's Git folder; leave out the `[spark]` extra, which would break the session.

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
dbutils.widgets.text("synthetic", "", "Synthetic table")
dbutils.widgets.text("holdout", "", "Holdout (real rows never trained on)")
dbutils.widgets.text("quasi_identifiers", "", "Columns that an attacker could know: a,b")
dbutils.widgets.text("sensitive", "", "Sensitive columns: a,b")
dbutils.widgets.text("delta", "", "Schema for the results (optional)")
dbutils.widgets.text("html", "", "Report file in a volume (optional)")

# COMMAND ----------

from synth_eval_spark import evaluate

optional = ("holdout", "quasi_identifiers", "sensitive", "delta", "html")
options = {name: dbutils.widgets.get(name) or None for name in optional}
result = evaluate(dbutils.widgets.get("real"), dbutils.widgets.get("synthetic"), **options)
result

# COMMAND ----------

# MAGIC %md The checks behind the verdict. `result.scores` has every score.

# COMMAND ----------

display(result.checks)

# COMMAND ----------

# MAGIC %md In a job, this stops any later task, such as one that publishes the table, unless the candidate passed.

# COMMAND ----------

result.require_pass()
