"""Anybody's forecast file."""
