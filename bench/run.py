"""Times Ridgeback beside its peers."""
