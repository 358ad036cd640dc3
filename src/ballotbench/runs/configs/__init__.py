"""From Hydra's command line to configs, and from those to objects."""
