"""Slow fits: sharing them among processes, keeping them on disk, and showing their progress."""
