"""Every stated limit, in one place. docs/limits.md lists them."""

from .errors import TooLargeError

PAGE_BYTES = 5_000_000
REQUEST_BYTES = 20_000_000
QUERY_CHARS = 10_000
FILTER_CONDITIONS = 50
FILTER_VALUES = 500
FACT_CHARS = 4_000
FRONTMATTER_CHARS = 100_000
YAML_DEPTH = 20
YAML_VALUES = 20_000
DOWNLOAD_BYTES = 25_000_000
DOWNLOAD_SECONDS = 60
INGEST_BYTES = 500_000_000  # one file, or all that an archive unpacks to
ARCHIVE_FILES = 20_000
REGEX_SECONDS = 3.0
LOCK_SECONDS = 300


def refuse_past(limit: int, size: int, what: str, unit: str = "characters") -> None:
    if size > limit:
        raise TooLargeError(f"{what} has {size:,} {unit}; the limit is {limit:,}. Shorten or split it.")
