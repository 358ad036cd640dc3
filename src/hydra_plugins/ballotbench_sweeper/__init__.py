"""Hydra finds sweepers only in this namespace. The work is in `ballotbench.runs`."""

from dataclasses import dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class BallotbenchSweeper(Sweeper):
    """Hands the whole sweep to the task, where Hydra's own would compose each config twice."""

    def __init__(self, params: Any = None) -> None:
        self.params = params

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.task: Any = task_function
        self.config = config
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        self.task.sweep(self.launcher)


@dataclass
class SweeperConfig:
    _target_: str = f"{__name__}.BallotbenchSweeper"
    params: dict[str, str] | None = None


ConfigStore.instance().store(
    group="hydra/sweeper", name="ballotbench", node=SweeperConfig, provider="ballotbench"
)
