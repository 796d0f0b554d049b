"""The command under spark-submit, with its exit codes: `spark-submit jobs/spark_submit.py run run.yml`."""

from synth_eval_spark.cli.main import main

if __name__ == "__main__":
    main()
