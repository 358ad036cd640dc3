"""Where the shipped `conf/` and `data/` folders are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# An installed wheel has copies of the folders inside the package. A checkout has them at its top.
_WHEEL_BUNDLE = _PACKAGE / "_bundle"
_ROOT = _WHEEL_BUNDLE if _WHEEL_BUNDLE.is_dir() else _PACKAGE.parents[1]

CONF_DIR = _ROOT / "conf"
DATA_DIR = _ROOT / "data"
PARTISAN_EFFECTS = DATA_DIR / "learnt" / "partisan_polls.csv"
"""How partisan polls are treated. It belongs to the method, so no data folder replaces it."""
