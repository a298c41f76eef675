"""Facts: comparing, remembering, their lifecycle and their provenance."""
