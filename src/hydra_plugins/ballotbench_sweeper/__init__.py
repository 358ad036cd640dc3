"""Hydra finds sweepers only in this namespace. The work is in `ballotbench.runs`."""

from dataclasses import dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class BallotbenchSweeper(Sweeper):
    """Hands the whole sweep to ballotbench. Hydra's own sweeper would compose each config twice."""

    def __init__(self, params: Any = None) -> None:
        """Accept the `params` that Hydra passes. Ballotbench reads them from the config itself."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        """Keep the task function, and make the launcher that the config names."""
        self.task_function: Any = task_function
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        """Run the sweep. Ballotbench has expanded the command line, so `arguments` are unused."""
        self.task_function.sweep(self.launcher)


@dataclass
class SweeperConfig:
    """The settings of `hydra/sweeper=ballotbench`. `params` are overrides to sweep over."""

    _target_: str = f"{__name__}.BallotbenchSweeper"
    params: dict[str, str] | None = None


ConfigStore.instance().store(
    group="hydra/sweeper", name="ballotbench", node=SweeperConfig, provider="ballotbench"
)
