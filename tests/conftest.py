import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def sources():
    """The folder of publishers' files, which are not part of the repository."""
    folder = Path(os.environ.get("BALLOTBENCH_SOURCES", ROOT.parent / "shared" / "data"))
    if not (folder / "results").is_dir():
        pytest.skip("needs the source files: run `ballotbench data fetch`, set BALLOTBENCH_SOURCES")
    return folder


@pytest.fixture(scope="session")
def data():
    from ballotbench.data.dataset import bundled

    return bundled()
