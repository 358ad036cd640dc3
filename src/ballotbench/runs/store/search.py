"""Listing ballotbench's runs among all the runs in an MLflow store."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_PAGE_SIZE = 1_000
_EXPERIMENTS_PER_SEARCH = 100
_OUR_FINISHED_RUNS = "attributes.status = 'FINISHED' AND tags.`ballotbench.format` != ''"


def search_finished_runs(
    client: "MlflowClient", condition: str | None = None, page_size: int = _PAGE_SIZE
) -> Iterator["Run"]:
    """Yield ballotbench's finished runs that meet a condition in MLflow's search syntax.

    Every experiment is searched, and our runs are known by their tags, since a user may have
    renamed our experiment.
    """
    query = f"{_OUR_FINISHED_RUNS} AND {condition}" if condition else _OUR_FINISHED_RUNS
    ids = [experiment.experiment_id for experiment in _all_pages(client.search_experiments)]
    for start in range(0, len(ids), _EXPERIMENTS_PER_SEARCH):
        batch = ids[start : start + _EXPERIMENTS_PER_SEARCH]
        yield from _all_pages(client.search_runs, batch, query, page_size=page_size)


def _all_pages(
    search: Callable[..., Any], *arguments: Any, page_size: int = _PAGE_SIZE
) -> Iterator[Any]:
    """Yield every result of one of MLflow's searches, which answer one page at a time."""
    next_page_token = None
    while True:
        page = search(*arguments, max_results=page_size, page_token=next_page_token)
        yield from page
        next_page_token = page.token
        if not next_page_token:
            return
