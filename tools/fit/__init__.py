"""One script for each group of fitted numbers. Each prints its numbers, from the fitting half of its data alone."""
