"""Every metric's name and family. The names are stored in users' tables, so none may change."""

FAMILIES = {
    "fidelity": (
        "hellinger",
        "total_variation",
        "hellinger_mean",
        "hellinger_sd",
        "hellinger_median",
        "hellinger_iqr",
        "hellinger_max",
        "out_of_range",
        "categories_lost",
        "association_real",
        "association_synthetic",
        "dpc",
        "chi_square_difference",
        "dpc_mean",
        "dpc_sd",
        "dpc_max",
        "unseen_combinations",
        "rule_violations",
        "hellinger_p_value",
        "dpc_p_value",
    ),
    "identity": (
        "idr_synthetic_to_real",
        "idr_real_to_synthetic",
        "idr",
        "real_uniques",
        "matched_uniques",
        "replicated_uniques",
    ),
    "copies": ("exact_match_rate", "copy_risk", "unique_copy_risk", "identifier_overlap", "identifier_risk"),
    "proximity": (
        "dcr_mean",
        "dcr_median",
        "dcr_p05",
        "nndr_median",
        "dcr_share",
        "source_risk",
        "epsilon_identifiability",
        "near_copy_risk",
        "near_source_risk",
        "disguised_copy_risk",
        "membership_precision",
        "membership_recall",
        "membership_f1",
        "membership_risk",
        "attribute_accuracy",
        "attribute_precision",
        "attribute_recall",
        "attribute_risk",
    ),
    "disclosure": ("correct_attribution", "certain_attribution", "meaningful_idr"),
}

FAMILY_OF = {metric: family for family, metrics in FAMILIES.items() for metric in metrics}

# A limit on one of these is a floor, not a ceiling.
HIGHER_IS_SAFER = frozenset({"dcr_mean", "dcr_median", "dcr_p05", "nndr_median", "hellinger_p_value", "dpc_p_value"})
