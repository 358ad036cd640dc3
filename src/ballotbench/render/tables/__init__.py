"""One description of a table, and a way to draw it for each medium."""
