"""Ranking and paired comparison, with the election as the unit of evidence."""
