# The rule of Hu's paper alone: release if IDR is at most 0.09. It is here to compare with, not to adopt:
# the demo's leaky candidate, which copies a fifth of the real people, passes it.
real: demo-output/tables/real
synthetic:
  faithful: demo-output/tables/faithful
  leaky: demo-output/tables/leaky
quasi_identifiers: [ethnicity, gender, death, religion, marital_status]
only: [fidelity, identity]
require_holdout: false
limits:
  copy_risk: null
  near_copy_risk: null
  membership_risk: null
  source_risk: null
