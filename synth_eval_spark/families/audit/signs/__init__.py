"""Signs that a person was in the training table. None of them looks at which side the person is on.

So if a candidate owes nothing to real's people as individuals, any ranking by these signs is a random one.
"""
