"""Benchmarks, through the public API. Run `make bench`, or `python -m tools.bench --help`."""
