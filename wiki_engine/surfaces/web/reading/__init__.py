"""Obsidian's markdown as HTML that can run nothing."""
