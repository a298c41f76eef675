"""The page: parsing, in-place editing, links, types, settings and errors."""
