"""Fast, accurate least squares and ridge regression."""
