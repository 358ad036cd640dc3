"""Writing one run to MLflow."""

import math
from typing import TYPE_CHECKING

from ballotbench.runs.store.connection import Connection
from ballotbench.runs.store.record import LONGEST_NAME, RunRecord
from ballotbench.runs.store.tags import split_long_tags
from ballotbench.scoring.summary import HEADLINE

if TYPE_CHECKING:
    from mlflow.entities import Metric


def write_run(connection: Connection, record: RunRecord, started_ms: int) -> str:
    """Create an MLflow run from the record, and return its id.

    The run is marked as finished last, so one that is cut short is never read back.
    """
    from mlflow.entities import Param

    client = connection.client
    run = client.create_run(
        connection.artifacts.experiment_id,
        start_time=started_ms,
        tags=split_long_tags(record.tags),
        run_name=record.name[:LONGEST_NAME],
    ).info
    connection.artifacts.write(run.run_id, run.artifact_uri, record.files)
    params = [Param(key, value) for key, value in record.params.items()]
    client.log_batch(run.run_id, _mlflow_metrics(record, started_ms), params, synchronous=True)
    client.set_terminated(run.run_id)
    return str(run.run_id)


def _mlflow_metrics(record: RunRecord, timestamp_ms: int) -> list["Metric"]:
    """Return the record's scores as MLflow metrics, without those that it lacks (NaN).

    A score by election has the year as its step, so that MLflow's viewer charts it over time.
    """
    from mlflow.entities import Metric

    # Under names of their own, national and partial scores cannot sort in among the rest.
    prefix = ""
    if record.units == "nation":
        prefix += "nation/"
    if record.partial:
        prefix += "partial/"

    metrics = [
        Metric(prefix + name, value, timestamp_ms, step=0) for name, value in record.metrics.items()
    ]
    if record.charted:
        for name in HEADLINE:
            key = f"{prefix}by_election/{name}"
            for year, value in zip(record.yearly["election"], record.yearly[name], strict=True):
                metrics.append(Metric(key, value, timestamp_ms, step=int(year)))
    return [metric for metric in metrics if not math.isnan(metric.value)]
