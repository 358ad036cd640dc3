"""Find the groups that `by` names, from the backtests' own records or from the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ballotbench.api.bundles import has_bundled_data
from ballotbench.api.datasets import Data, dataset_for
from ballotbench.core.errors import UserError, unknown
from ballotbench.data.dataset import Dataset
from ballotbench.leaderboard import groups
from ballotbench.leaderboard.entry import KEYS, Entry
from ballotbench.leaderboard.groups import Grouping
from ballotbench.offices import ALL_OFFICES

NAMED_GROUPINGS = ("polled", "closeness", "region", "era")


def check_grouping_options(by: object, data: Data, units: str, office: str | None) -> None:
    """Raise a UserError unless `by` is None, or is a name and can be used with these options."""
    if by is None:
        if data is not None:
            raise UserError("--data says where --by takes its groups from. Add --by, or drop it.")
        return
    if office == ALL_OFFICES:
        raise UserError("--by works within one office. Drop it, or choose one --office.")
    if not isinstance(by, str):
        raise UserError(f"Give `by` as one name: {', '.join(NAMED_GROUPINGS)}, or a feature's.")
    if units == "nation":
        raise UserError("--by groups the states, and --units nation scores none. Give one of them.")


def find_grouping(by: str, entries: Sequence[Entry], data: Data = None) -> Grouping:
    """Return one grouping for all these entries, from what was known on the earliest's date.

    Without `data`, the first backtest of that date says which polls there were, and its `data.dir`
    where the features come from. The bundled data serves for whatever that leaves open.
    """
    races = entries[0].races
    if by == "region":
        return groups.by_region(races)
    if by == "era":
        return groups.by_era(races)
    if by == "polled":
        return groups.by_polled(_polling("polled", entries, data))
    if by == "closeness":
        return groups.by_closeness(_polling("poll", entries, data))
    return groups.by_feature(by, _feature_values(by, entries, data))


def other_data_notes(by: str, entries: Sequence[Entry], data: Data) -> list[str]:
    """Say whose data decides the groups, if the backtests were not all run on the same."""
    source = _first_backtest(entries)
    if source is None or data is not None or by in ("region", "era"):
        return []
    if any(entry.origin.other_data_than(source.origin) for entry in entries):
        return [f"The groups of every entry follow the data of {source.name}."]
    return []


def _first_backtest(entries: Sequence[Entry]) -> Entry | None:
    """Return the first backtest that has the longest horizon of all the entries, if any has."""
    horizon = max(entry.horizon for entry in entries)
    return next((entry for entry in entries if entry.validation and entry.horizon == horizon), None)


def _polling(name: str, entries: Sequence[Entry], data: Data) -> pd.Series:
    """Return the feature `polled` or `poll` by race, as a backtest recorded it if one did."""
    source = _first_backtest(entries)
    if data is not None or source is None or name not in source.forecast:
        return _feature_values(name, entries, data)
    recorded = source.forecast.table.set_index(KEYS)[name]
    covers_all = set(source.forecast.elections) >= set(entries[0].forecast.elections)
    if covers_all or not has_bundled_data(source.races.office.name):
        return recorded
    return recorded.combine_first(_feature_values(name, entries, data))


def _feature_values(name: str, entries: Sequence[Entry], data: Data) -> pd.Series:
    """Return a feature's value in each race that backtests score, as of the forecast date."""
    # Imported here because the other groupings need no features, and start sooner without them.
    from ballotbench.backtesting.setting import with_fetched_ratings
    from ballotbench.features.aggregator import Averaging
    from ballotbench.features.catalog import BUILT_IN
    from ballotbench.features.panel import panel_of

    dataset = _dataset(entries, data)
    choices = [*NAMED_GROUPINGS, *sorted(dataset.feature_names), *BUILT_IN]
    if name not in choices and "." not in name:
        raise UserError(
            f"{unknown('grouping', name, choices)} For a feature of your own, write "
            "module.function, or give the folder of its features.csv as --data."
        )
    if name == "rating":
        dataset = with_fetched_ratings(dataset)
    panel = panel_of(dataset, max(entry.horizon for entry in entries), Averaging(), ())
    block = panel.block(name)
    if len(block.columns) != 1:
        raise UserError(
            f"The feature '{name}' has {len(block.columns)} columns. Group by one that has one."
        )
    if block.leaking_columns:
        raise UserError(
            f"The feature '{name}' is made from the results, and groups must be known before "
            "them. Group by another, such as closeness."
        )
    races = dataset.races
    first_year = min(races.backtested_from, *(min(entry.tally.elections) for entry in entries))
    is_scored = races.scored[panel.cycles] & (panel.years >= first_year)[:, None]
    values = pd.Series(np.ravel(block.values), panel.index)[is_scored.ravel()]
    if values.isna().all():
        raise UserError(f"The feature '{name}' has no value in these races. Group by another.")
    return values


def _dataset(entries: Sequence[Entry], data: Data) -> Dataset:
    """Return the user's `data`, or else the data that the first backtest's settings name."""
    office = entries[0].races.office.name
    if data is None:
        source = _first_backtest(entries)
        folder = source.params.get("data.dir") if source else None
        data = None if folder in (None, "None", "null") else folder
    if not isinstance(data, Dataset) and not has_bundled_data(office):
        raise UserError(f"There is no bundled data for {office}. Give its Dataset as `data`.")
    return dataset_for(data, office)
