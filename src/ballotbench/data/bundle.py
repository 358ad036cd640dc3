"""Where the shipped `conf/` and `data/` folders are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries copies inside the package; a checkout has them at its top.
_ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parents[1]

CONF_DIR = _ROOT / "conf"
DATA_DIR = _ROOT / "data"
