# People, and a linked table of their hospital stays. After `synth-eval demo --episodes`:
#   synth-eval run conf/episodes.yml
real: demo-output/patients/real
holdout: demo-output/patients/holdout
synthetic: demo-output/patients/faithful
person: patient_id

linked:
  episodes:
    real: demo-output/episodes/real
    holdout: demo-output/episodes/holdout
    synthetic: demo-output/episodes/faithful
    order: admitted

quasi_identifiers: [ethnicity, gender]
# A linked table's column has that table's name before it.
sensitive: [episodes.diagnosis]
rules:
  no discharge before admission: episodes.discharged >= episodes.admitted
