"""The link to MLflow's viewer. `test_sweep.py` opens it in a browser."""

from pathlib import Path

import pytest
from mlflow import MlflowClient

from ballotbench.runs.store.location import Location
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.viewer import viewer_hint

MANUAL = Path(__file__).parents[2] / "docs/install.md"


def test_a_run_links_to_its_own_experiment(home, ballotbench):
    MlflowClient(Store().uri).create_experiment("someone else's")
    done = ballotbench("run", "model=last_election", "elections=[2024]")
    link = "http://127.0.0.1:5000/#/experiments/2/runs?workflowType=machine_learning"
    assert f"start `mlflow ui` and open {link}" in done.stderr
    assert link.replace("/2/", "/1/") in MANUAL.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("sqlite:////my runs/a.db", "`mlflow ui --backend-store-uri 'sqlite:////my runs/a.db'`"),
        (
            "http://ana:hunter2@127.0.0.1:80/?token=hunter2",
            "open http://127.0.0.1:80/#/experiments/3",
        ),
        ("postgresql://ana:hunter2@127.0.0.1/runs", "'postgresql://***@127.0.0.1/runs'`"),
    ],
)
def test_the_hint_names_another_store_without_its_password(uri, expected):
    hint = viewer_hint(Location.resolve(uri), "3")
    assert expected in hint and "hunter2" not in hint
