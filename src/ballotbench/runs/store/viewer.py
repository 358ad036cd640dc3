"""Telling the user how to see their runs in MLflow's viewer."""

from ballotbench.core.shell import command_line
from ballotbench.runs.store.database import is_database
from ballotbench.runs.store.location import Location

LOCAL_VIEWER = "http://127.0.0.1:5000"
"""Where `mlflow ui` listens by default."""


def viewer_hint(location: Location, experiment_id: str) -> str:
    """Return a sentence with a link that opens on the runs of an MLflow experiment.

    The viewer's own first screen is about traces of language models, and shows no run.
    """
    page = f"#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    if location.uri.startswith(("http://", "https://")):
        return f"To browse the runs, open {location.identity}/{page}"
    if not is_database(location.uri):
        return f"To browse the runs, open experiment {experiment_id} in your MLflow viewer."
    command = ["mlflow", "ui"]
    if location.sqlite_file != location.working_folder / "mlflow.db":
        command += ["--backend-store-uri", location.without_secrets(location.uri)]
    return f"To browse the runs, start `{command_line(command)}` and open {LOCAL_VIEWER}/{page}"
