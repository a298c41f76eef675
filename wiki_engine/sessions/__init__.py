"""Conversations: turns, capture, hosts' transcripts and the context for a turn."""
