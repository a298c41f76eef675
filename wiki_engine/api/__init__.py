"""The `Wiki` class and the registry of its operations."""
