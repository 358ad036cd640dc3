"""The three-stage elastic net."""
