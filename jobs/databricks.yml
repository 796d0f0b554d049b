# A monthly evaluation, once for serverless compute and once for a classic cluster. From this folder:
#   databricks bundle deploy --var schema=main.governance
# Both schedules start paused: set the parameters, then unpause the one that you want.
bundle:
  name: synth-eval-spark

sync:
  paths: [., ../conf]

artifacts:
  wheel:
    type: whl
    path: ..
    # Nothing else removes an earlier build's wheel, which the patterns below could then take for this one.
    build: rm -f dist/synth_eval_spark-*.whl && python3 -m pip wheel --no-deps --wheel-dir dist .
    # Serverless compute keeps a wheel by its version, and would otherwise run the old code after a redeploy.
    dynamic_version: true

variables:
  schema:
    description: The schema for the results. It must exist.
    default: main.governance
  node_type:
    description: The classic cluster's machines. This default is for AWS.
    default: i3.xlarge

resources:
  jobs:
    serverless:
      name: synth-eval (serverless)
      max_concurrent_runs: 1
      schedule: &monthly
        quartz_cron_expression: 0 0 4 1 * ?
        timezone_id: UTC
        pause_status: PAUSED
      parameters: &parameters
        - {name: config, default: "${workspace.file_path}/conf/governance.yml"}
        - {name: real, default: main.health.patients_train}
        - {name: synthetic, default: main.health.patients_synthetic}
        - {name: holdout, default: main.health.patients_holdout}
        - {name: dataset, default: patients}
        - {name: delta, default: "${var.schema}"}
        - {name: html, default: ""}  # A file in a volume; empty for no report.
      environments:
        - environment_key: default
          spec:
            environment_version: "3"
            dependencies: [../dist/synth_eval_spark-*.whl]
      tasks:
        - task_key: evaluate
          environment_key: default
          # A failed verdict fails the task, and trying again would not change it.
          max_retries: 0
          disable_auto_optimization: true
          python_wheel_task: &evaluate
            package_name: synth_eval_spark
            entry_point: synth-eval-job
            parameters:
              - run
              - "{{job.parameters.config}}"
              - --real={{job.parameters.real}}
              - --synthetic={{job.parameters.synthetic}}
              - --holdout={{job.parameters.holdout}}
              - --dataset={{job.parameters.dataset}}
              - --delta={{job.parameters.delta}}
              - --html={{job.parameters.html}}
              - --run-id=job-{{job.run_id}}

    classic:
      name: synth-eval (classic)
      max_concurrent_runs: 1
      schedule: *monthly
      parameters: *parameters
      tasks:
        - task_key: evaluate
          max_retries: 0
          new_cluster:
            spark_version: 16.4.x-scala2.12
            node_type_id: ${var.node_type}
            data_security_mode: SINGLE_USER
            num_workers: 2
          libraries:
            - whl: ../dist/synth_eval_spark-*.whl
          python_wheel_task: *evaluate
