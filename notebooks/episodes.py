# Databricks notebook source
# MAGIC %md
# MAGIC # May these people and their episodes be released?
# MAGIC For a table with one row for each person, and a linked table with many. Run the first four cells, fill in the
# MAGIC widgets, then run the rest. The holdout must have been split off by person.

# COMMAND ----------

# Serverless compute does not promise a working folder, so the Git folder is found from this notebook's own path.
notebook = dbutils.notebook.entry_point.getDbutils().notebook().getContext().notebookPath().get()
project = "/Workspace" + notebook.removeprefix("/Workspace").rsplit("/", 2)[0]

# COMMAND ----------

# MAGIC %pip install "$project"

# COMMAND ----------

dbutils.library.restartPython()

# COMMAND ----------

for role in ("real", "holdout", "synthetic"):
    dbutils.widgets.text(f"{role}_people", "", f"People: {role}")
    dbutils.widgets.text(f"{role}_episodes", "", f"Episodes: {role}")
dbutils.widgets.text("person", "patient_id", "The person's key, in both tables")
dbutils.widgets.text("order", "admitted", "The date that orders a person's episodes")
dbutils.widgets.text("quasi_identifiers", "", "Columns that an attacker could know: a,episodes.b")

# COMMAND ----------

from synth_eval_spark import evaluate

people, episodes = (
    {role: dbutils.widgets.get(f"{role}_{table}") for role in ("real", "holdout", "synthetic")}
    for table in ("people", "episodes")
)
result = evaluate(
    **people,
    person=dbutils.widgets.get("person"),
    linked={"episodes": episodes | {"order": dbutils.widgets.get("order") or None}},
    quasi_identifiers=dbutils.widgets.get("quasi_identifiers"),
)
result

# COMMAND ----------

# MAGIC %md How far each person's history is from real ones. The baseline is what other real people score.

# COMMAND ----------

metrics = ["length_hellinger", "gap_hellinger", "transition_distance", "variety_hellinger", "orphan_rate"]
display(result.scores.loc[result.scores["metric"].isin(metrics), ["metric", "column", "value", "baseline"]])

# COMMAND ----------

result.require_pass()
