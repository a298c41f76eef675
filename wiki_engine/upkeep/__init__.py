"""Keeping a wiki healthy: checks, maintenance, jobs and status."""
