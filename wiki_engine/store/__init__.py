"""The only writer: changes, the git history, use counts and masking."""
