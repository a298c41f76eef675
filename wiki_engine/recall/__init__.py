"""Finding passages: the query, candidates, signals, ranking and grounding."""
