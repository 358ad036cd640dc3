"""Describe the parts of a post-mortem as tables."""

from ballotbench.render.tables.table import Table
from ballotbench.scoring.account import Part


def part_table(part: Part) -> Table:
    """Describe one part of a post-mortem. A part with no records is a table of notes alone."""
    caption = [part.title] if part.title else []
    return Table.of_records(part.records, part.headers, caption=caption, notes=part.lines)
