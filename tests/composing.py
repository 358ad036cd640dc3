"""Has Hydra compose each shipped config once, and not anew for each of hundreds of commands.

A composition takes a tenth of a second, and `ballotbench run` makes three. Whatever names a folder
of the user's, or a setting of Hydra's, is still composed each time, and so is all in a new process.
"""

import pickle
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.utils import JobRuntime

_compose = ConfigLoaderImpl.load_configuration
_composed = {}


def _compose_once(loader, config_name, overrides, run_mode, **options):
    if any("hydra" in override for override in overrides):
        return _compose(loader, config_name, overrides, run_mode, **options)
    job_name, folders = JobRuntime().get("name"), loader.get_search_path()
    key = str((job_name, str(folders), config_name, overrides, run_mode, options))
    if key not in _composed:
        config = _compose(loader, config_name, overrides, run_mode, **options)
        _composed[key] = pickle.dumps(config)
        return config
    config = pickle.loads(_composed[key])
    config.hydra.runtime.cwd = str(Path.cwd())
    return config


def compose_shipped_configs_once(monkeypatch):
    monkeypatch.setattr(ConfigLoaderImpl, "load_configuration", _compose_once)
