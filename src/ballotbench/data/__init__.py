"""The validated tables, the names of units, election days, and reading users' files."""
