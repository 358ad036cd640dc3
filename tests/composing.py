"""Has Hydra compose each config once, and not anew for each of hundreds of commands.

A composition takes a tenth of a second, and `ballotbench run` makes three. A command that runs in
a process of its own still makes them all.
"""

import pickle
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra.core.utils import JobRuntime

from ballotbench.runs.configs.overrides import parse_axis

_compose = ConfigLoaderImpl.load_configuration
_get_mode = Hydra.get_mode
_composed = {}


def _users_files(overrides):
    """Return the YAML files in the folders that ballotbench adds to Hydra's search path."""
    folders = []
    for text in overrides:
        if text.startswith("hydra.searchpath="):
            uris = parse_axis(text, options_of=lambda key: []).values[0]
            folders += [Path(uri.removeprefix("file://")) for uri in uris]
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*.yaml")}


def _compose_once(loader, config_name, overrides, run_mode, **options):
    job_name, folders = JobRuntime().get("name"), str(loader.get_search_path())
    arguments = (config_name, overrides, run_mode)
    key = str((job_name, folders, arguments, options, _users_files(overrides)))
    if key not in _composed:
        config = _compose(loader, *arguments, **options)
        _composed[key] = pickle.dumps(config)
        return config
    config = pickle.loads(_composed[key])
    config.hydra.runtime.cwd = str(Path.cwd())
    return config


def _get_mode_from_files(hydra, config_name, overrides):
    """Hydra composes a config only to see if it is a sweep, which no value of ours can change."""
    choices = [text for text in overrides if "hydra" in text or not text.startswith("++")]
    return _get_mode(hydra, config_name, choices)


def compose_each_config_once(monkeypatch):
    monkeypatch.setattr(ConfigLoaderImpl, "load_configuration", _compose_once)
    monkeypatch.setattr(Hydra, "get_mode", _get_mode_from_files)
