"""The disposable index: schema, reconcile, queries and the watcher."""
