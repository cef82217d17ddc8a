"""From matches to instances: group, fit, verify, arbitrate."""
