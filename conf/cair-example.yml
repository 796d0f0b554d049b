# The form of an assessment for `synth-eval cair conf/cair-example.yml`. These scores are only an illustration.
# Each is from 1 (poor) to 4 (excellent), in steps of 0.5; `synth-eval cair --rubric` describes the levels.
An example metric:
  C1: 4  # Scale
  C2: 4  # Metric bounds
  C3: 3  # Data type agnostic
  C4: 3  # Cross-domain relevance
  A1: 3  # Heterogeneity
  A2: 4  # Diverse generation methods
  A3: 4  # Practicality
  A4: 3  # Implementation
  I1: 3  # Explainability
  I2: 3  # Understandability
  I3: 3  # Visualization
  I4: 2  # Granularity
  R1: 2  # Anomalies
  R2: 2  # Coverage
  R3: 3  # Reproducibility
  R4: 2  # Precision
