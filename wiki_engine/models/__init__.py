"""Embedders, and clients of the servers that a user may configure."""
