"""What the wiki does with pages: writing, facts, sessions, ingest, checks, jobs and skills."""
