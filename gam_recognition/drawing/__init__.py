"""Pictures of results, models and two-view matches."""
