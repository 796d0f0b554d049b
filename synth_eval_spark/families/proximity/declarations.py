"""The metrics of the family `proximity`."""

from synth_eval_spark.model.metric import InGroups, Metric, Risk

_DCR, _MEMBERSHIP, _ATTRIBUTE = "Distance to closest record", "Threshold membership inference", "Attribute disclosure"

ATTRIBUTE = (
    Metric("attribute_accuracy", "Attribute accuracy", cair=_ATTRIBUTE),
    Metric("attribute_precision", "Attribute precision", listed=False, cair=_ATTRIBUTE),
    Metric("attribute_recall", "Attribute recall", listed=False, cair=_ATTRIBUTE),
    Metric("attribute_risk", "Guessing secrets", charted=True, cair=_ATTRIBUTE),
)
METRICS = (
    Metric("dcr_mean", "Mean distance to real people", higher_is_safer=True, cair=_DCR),
    Metric("dcr_median", "Median distance to real people", higher_is_safer=True, cair=_DCR),
    Metric("dcr_p05", "Distance to real people at the 5th percentile", higher_is_safer=True, cair=_DCR),
    Metric("nndr_median", "Median distance ratio", higher_is_safer=True),
    Metric("dcr_share", "Share of rows nearer to real than to the holdout"),
    Metric("epsilon_identifiability", "Epsilon identifiability", cair="ε-identifiability"),
    Metric("membership_precision", "Membership precision", listed=False, cair=_MEMBERSHIP),
    Metric("membership_recall", "Membership recall", listed=False, cair=_MEMBERSHIP),
    Metric("membership_f1", "Membership F1", listed=False, cair=_MEMBERSHIP),
    Metric(
        "membership_risk",
        "The attack by distance alone",
        risk=Risk(
            "Its rows are nearer to real's people than to the holdout's: the attack by distance scores {}",
            is_copying=False,
        ),
        not_ruled_out="a score of {} for the attack by distance",
        in_groups=InGroups("The attack by distance", exposed="near to its rows"),
        headline="Members",
        charted=True,
        cair=_MEMBERSHIP,
    ),
    Metric(
        "source_risk",
        "Rows made from real people",
        risk=Risk(
            "Its rows come from real people: {} sit closer to the real table than chance allows",
            "the candidate's rows",
            is_copying=False,  # Any generator that has learnt something raises it a little.
        ),
        charted=True,
    ),
    Metric(
        "near_copy_risk",
        "Near copies",
        risk=Risk(
            "It holds near copies: {} of real people have a synthetic near-twin, beyond chance",
            people="People with a near copy",
        ),
        not_ruled_out="near copies of {} of real people",
        charted=True,
    ),
    Metric(
        "near_source_risk",
        "Rows that shadow one person",
        risk=Risk(
            "It holds near copies: {} of its rows are a near-twin of one real person, beyond chance",
            "the candidate's rows",
            is_copying=False,  # It rises a little even without copying, if rows are spread unlike real's.
        ),
        charted=True,
    ),
    Metric(
        "disguised_copy_risk",
        "Copies in other units or codes",
        risk=Risk("It holds copies in other units or codes: with those undone, {} of real people are found"),
        charted=True,
    ),
    *ATTRIBUTE,
)
