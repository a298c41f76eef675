"""What comes from outside or goes there: ingest, conversion and skills."""
