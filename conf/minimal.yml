# The least that can pass. These are the tables that `synth-eval demo` writes, so after the demo:
#   synth-eval run conf/minimal.yml
real: demo-output/tables/real
holdout: demo-output/tables/holdout
synthetic: demo-output/tables/faithful
quasi_identifiers: [ethnicity, gender, death, religion, marital_status]
