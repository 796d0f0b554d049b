"""Finding the few people whom an attacker could pick out with confidence, among any number."""
