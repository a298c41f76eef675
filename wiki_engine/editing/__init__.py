"""Pages as text: writing, moving, generated lists, versions, purge and sync."""
