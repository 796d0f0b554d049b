"""The CAIR rubric of Hyrup, Lautrup, Zimek and Schneider-Kamp, which scores privacy metrics, not tables."""
