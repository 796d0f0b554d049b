# The scores in Tables 2 and 3 of "Sharing is CAIRing: Characterizing Principles and Assessing Properties of Universal
# Privacy Evaluation for Synthetic Tabular Data", by Tobias Hyrup, Anton Danholt Lautrup, Arthur Zimek and
# Peter Schneider-Kamp. They are those authors' judgements of the metrics as published, not of this project's code.
Distance to closest record:
  {C1: 1, C2: 2, C3: 2, C4: 2.5, A1: 3, A2: 4, A3: 4, A4: 4, I1: 4, I2: 3, I3: 2, I4: 2.5, R1: 2, R2: 1, R3: 4, R4: 1}
Threshold membership inference:
  {C1: 3, C2: 4, C3: 2, C4: 3, A1: 3, A2: 4, A3: 4, A4: 4, I1: 3, I2: 2, I3: 4, I4: 1, R1: 2, R2: 3, R3: 4, R4: 1}
Attribute disclosure:
  {C1: 3, C2: 4, C3: 2, C4: 3, A1: 3, A2: 4, A3: 3, A4: 3, I1: 2, I2: 2, I3: 2, I4: 1, R1: 2, R2: 3, R3: 3, R4: 1}
ε-identifiability:
  {C1: 3, C2: 4, C3: 2, C4: 4, A1: 3, A2: 4, A3: 3, A4: 4, I1: 4, I2: 4, I3: 4, I4: 4, R1: 3, R2: 3, R3: 4, R4: 4}
Identity disclosure risk:
  {C1: 3, C2: 4, C3: 2, C4: 4, A1: 3, A2: 4, A3: 2, A4: 1, I1: 2, I2: 4, I3: 4, I4: 4, R1: 3, R2: 3, R3: 3, R4: 4}
