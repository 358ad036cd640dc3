"""File formats: from bytes of any kind to a table of cells."""
