"""One config across horizons and schemes, and one sweep across its settings."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import combinations

import pandas as pd

from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.board import SCHEMES
from ballotbench.leaderboard.entry import Entry, contenders
from ballotbench.leaderboard.tally import Targets
from ballotbench.render.charts import overview as charts
from ballotbench.render.charts.style import MOST_SERIES
from ballotbench.render.pages.about import days_out, run_command
from ballotbench.render.pages.boards import RMSE, lines_of, rmse_in
from ballotbench.render.pages.penalty import add_coefficient_paths
from ballotbench.render.pages.view import Caption, View

MOST_PAIRS = 12
_SETTING = ("horizon", "validation")

Cover = frozenset[tuple[int, Targets]]


def overview(entries: Sequence[Entry], picked: Collection[Entry] | None = None) -> View:
    view, entries = View(), [one for one in contenders(entries) if picked is None or one in picked]
    if backtests := [entry for entry in entries if entry.validation and _cover([entry])]:
        _add_horizons(view, backtests, every_model=picked is not None)
        _add_schemes(view, backtests)
        _add_sweep(view, backtests)
        add_coefficient_paths(view, backtests)
    return view


def _cover(entries: Iterable[Entry]) -> Cover:
    """The elections in which they were all scored on the same results."""
    return frozenset.intersection(
        *(frozenset(entry.tally.targets[RMSE.column].items()) for entry in entries)
    )


def _years(cover: Cover) -> list[int]:
    return sorted(year for year, _ in cover)


def _families(entries: Iterable[Entry], varying: str, fewest: int = 2) -> dict[str, list[Entry]]:
    """By name, the entries that differ only in `varying`. Of equals, the first stands."""
    families: dict[Hashable, dict[Hashable, Entry]] = defaultdict(dict)
    for entry in entries:
        rest = frozenset(item for item in entry.params.items() if item[0] not in _SETTING)
        families[rest or _bare_name(entry)].setdefault(getattr(entry, varying), entry)
    named: dict[str, list[Entry]] = {}
    for family in families.values():
        members = list(family.values())
        if len(members) >= fewest and _cover(members):
            name = _bare_name(members[0])
            named[f"{name} ({members[0].short_id})" if name in named else name] = members
    return named


def _bare_name(entry: Entry) -> str:
    return re.sub(rf" ({'|'.join(_SETTING)})=\S+", "", entry.name)


def _add_horizons(view: View, entries: Sequence[Entry], *, every_model: bool) -> None:
    by_scheme = {name: [one for one in entries if one.validation == name] for name in SCHEMES}
    swept = [name for name, runs in by_scheme.items() if _families(runs, "horizon")]
    if not swept:
        view.captions["by_horizon"] = Caption(
            "Error by horizon needs one model at several: "
            + run_command(entries[0].races, "-m horizon=1,30,90")
        )
        return
    scheme = swept[0]
    if every_model:
        scheme = max(swept, key=lambda name: len({one.model for one in by_scheme[name]}))
    families = _families(by_scheme[scheme], "horizon")
    if every_model:
        # A model that was run at one horizon only is a point, that of its best config.
        drawn = {family[0].model for family in families.values()}
        points = [entry for entry in by_scheme[scheme] if entry.model not in drawn]
        points.sort(key=lambda entry: -rmse_in(entry, _years(_cover([entry]))))
        families |= _families({entry.model: entry for entry in points}.values(), "horizon", 1)
    # Lines on one axis must share their elections. Take those that keep the most evidence.
    covers = {name: _cover(family) for name, family in families.items()}
    shared = max(
        dict.fromkeys(covers.values()),
        key=lambda cover: len(cover) * sum(cover <= other for other in covers.values()),
    )
    if every_model:
        widest = {
            families[n][0].model: covers[n] for n in sorted(covers, key=lambda n: len(covers[n]))
        }
        shared = frozenset.intersection(*widest.values()) or shared
    years = _years(shared)
    table = pd.DataFrame(
        {"entry": name, "horizon": entry.horizon, "rmse": rmse_in(entry, years)}
        for name, family in families.items()
        for entry in family
        if shared <= covers[name]
    ).sort_values(["horizon", "rmse"])
    models = {name: families[name][0].model or name for name in table["entry"]}
    names = lines_of(models) if every_model else list(models)[:MOST_SERIES]
    view.tables["by_horizon"] = table[table["entry"].isin(names)]
    first = max(names, key=lambda name: len(families[name]) > 1)
    near, far = table[table["entry"] == first].iloc[[0, -1]].itertuples()
    others = [name for name in families if name not in names]
    others += sorted(
        {e.model or e.name for e in entries if every_model} - {*models.values(), *others}
    )
    view.captions["by_horizon"] = Caption(
        f"The error of {first} was {far.rmse:.1f} points {days_out(far.horizon)}, "
        f"and {near.rmse:.1f} {'on the eve' if near.horizon == 1 else days_out(near.horizon)}",
        f"RMSE by horizon over {entries[0].races.span(years)}, validated {SCHEMES[scheme]}."
        + (
            f" Not shown, for room or other elections or schemes: {listed(others, 3)}."
            if others
            else ""
        ),
        charts.by_horizon(),
    )


def _add_schemes(view: View, entries: Sequence[Entry]) -> None:
    for horizon in sorted({entry.horizon for entry in entries}):
        if pairs := _families((one for one in entries if one.horizon == horizon), "validation"):
            break
    else:
        view.captions["schemes"] = Caption(
            "To set the schemes side by side, run both: "
            + run_command(entries[0].races, "-m validation=loeo,forward")
        )
        return
    records = []
    for name, pair in pairs.items():
        years = _years(_cover(pair))
        errors = {str(entry.validation): rmse_in(entry, years) for entry in pair}
        records.append(
            {"entry": name, "elections": entries[0].races.span(years), "n": len(years), **errors}
        )
    table = pd.DataFrame(records).sort_values(["n", "loeo"], ascending=[False, True])
    view.tables["schemes"] = table.head(MOST_PAIRS)
    worse = int((table["forward"] > table["loeo"] + 1e-9).sum())
    view.captions["schemes"] = Caption(
        f"{worse} of {counted(len(table), 'model')} did worse with only the past to learn from",
        f"RMSE {days_out(horizon)}. Leave-one-out also trains on later elections, and forward "
        "does not. Each pair covers the elections under its name."
        + f" The first {MOST_PAIRS} are shown."
        * (len(table) > MOST_PAIRS),
        charts.schemes(),
    )


def _add_sweep(view: View, entries: Sequence[Entry]) -> None:
    sweeps = defaultdict(list)
    for entry in entries:
        sweeps[entry.model, entry.validation, entry.horizon, _cover([entry])].append(entry)
    grids = [(grid, sweep[0]) for sweep in sweeps.values() for grid in _grids(sweep)]
    if not grids:
        view.captions["sweep"] = Caption(
            "A heat map needs a sweep of two settings: "
            + run_command(entries[0].races, "experiment=alpha_decay")
        )
        return
    grid, first = max(grids, key=lambda one: (len(one[0]), -one[0].min()))
    across, down = (name.removeprefix("model.") for name in grid.index.names)
    table = grid.rename_axis(["x", "y"]).rename("rmse").reset_index()
    for axis in "xy":
        numbers = pd.to_numeric(table[axis], errors="coerce")
        table[f"{axis}_order"] = numbers.rank(method="dense", na_option="bottom")
    best = table.loc[table["rmse"].idxmin()]
    view.tables["sweep"] = table.assign(
        best=table.index == best.name,
        settings=f"{across}=" + table["x"] + f", {down}=" + table["y"],
    )
    view.captions["sweep"] = Caption(
        f"Across {len(table):,} settings of {first.model}, the error ran from "
        f"{grid.min():.2f} to {grid.max():.2f}",
        f"RMSE by {across} and {down}, {SCHEMES[str(first.validation)]}, "
        f"{days_out(first.horizon)}. The best, {best['x']} and {best['y']}, is outlined. "
        "It was picked with hindsight, which flatters it.",
        charts.sweep(across, down),
    )


def _grids(sweep: Sequence[Entry]) -> Iterable[pd.Series]:
    """The RMSE over each pair of settings, wherever they form a grid with all others fixed."""
    if len(sweep) < 4:
        return
    settings = pd.DataFrame([entry.params for entry in sweep]).fillna("unset").drop_duplicates()
    varying = sorted(settings.columns[settings.nunique() > 1])
    years = _years(_cover(sweep[:1]))
    settings[0] = [rmse_in(sweep[row], years) for row in settings.index]
    for pair in map(list, combinations(varying, 2)):
        rest = [name for name in varying if name not in pair]
        # A lone run off the grid, such as the model's default, would add an empty row.
        cells = settings
        for axis in pair:
            cells = cells[cells.duplicated([*rest, axis], keep=False)]
        if len(cells) >= 4:
            slices = [part for _, part in cells.groupby(rest)] if rest else [cells]
            yield from (part.set_index(pair)[0] for part in slices if len(part) >= 4)
