from synth_eval_spark.cli.main import main

main()
