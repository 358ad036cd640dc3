"""A model in any language: a program that reads two CSV files and writes a forecast."""
