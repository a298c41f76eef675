"""Ranking, the graph, context and grounding."""
