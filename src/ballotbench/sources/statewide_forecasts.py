"""Published Senate and governor forecasts, as tables. All but 2016's are FiveThirtyEight's."""

import json

import pandas as pd
from scipy.special import ndtr, ndtri

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.units import parse_unit
from ballotbench.sources.catalog import source

_KEY = ["election", "date", "unit"]


def senate_to_2012(data: Dataset) -> pd.DataFrame:
    """Probabilities by surname. Some surnames are misspelt, so either nominee's will do."""
    rows = _read("fte_senate_2008_2012_final.csv")
    state = rows["state"].str.removesuffix(" (special election)")
    unit = state.map(parse_unit)
    rows = rows.assign(
        election=rows["year"], unit=unit.mask(state != rows["state"], unit + "-special")
    )
    rows = rows.merge(data["nominees"], on=["election", "unit"])
    rows = rows[[said.split()[-1] in name for said, name in rows[["candidate", "name"]].to_numpy()]]
    rows = rows.sort_values("party", kind="stable").drop_duplicates(["election", "unit"])
    chance = rows["forecast_prob"].where(rows["party"] == "D", 1 - rows["forecast_prob"])
    return rows.assign(date=election_days(rows["election"]))[_KEY].assign(win_prob=chance)


def senate_2016(publisher: str) -> pd.DataFrame:
    """From BuzzFeed's collection."""
    rows = _read(f"buzzfeed_2016_{publisher}.csv").query("office == 'S' and party == 'D'")
    return rows[["win_prob"]].assign(
        election=2016,
        date=pd.to_datetime(rows["date"]),
        unit=rows["state"],
        margin=100 * rows["est_diff"],
    )


def senate_2018(data: Dataset) -> pd.DataFrame:
    rows = _read("fte_senate_2018.csv").query("model == 'deluxe'")
    seats = rows["state"] + "-" + rows["class"].astype(str)
    return _by_party(
        rows.assign(election=2018, unit=_units(data, 2018, seats)),
        forecastdate="date",
        voteshare="dem_share",
        win_probability="win_prob",
        p10_voteshare="lo80",
        p90_voteshare="hi80",
    )


def senate_2020(data: Dataset) -> pd.DataFrame:
    rows = _read("fte_senate_2020.csv").query("expression == '_deluxe'")
    return pd.DataFrame(
        {
            "election": 2020,
            "date": pd.to_datetime(rows["forecastdate"], format="%m/%d/%y"),
            "unit": _units(data, 2020, rows["district"]),
            "share": _two_party(rows["voteshare_mean_D1"], rows["voteshare_mean_R1"]),
            "dem_share": rows["voteshare_mean_D1"],
            "lo80": rows["p10_voteshare_simmed_D1"],
            "hi80": rows["p90_voteshare_simmed_D1"],
            "win_prob": rows["winner_Dparty"],
        }
    )


def senate_2022(data: Dataset) -> pd.DataFrame:
    """The last day's shares from one extract, and the margin's interval from another."""
    votes = pd.read_csv(source("forecasts/fte_senate_2022_final_deluxe.csv"), sep=" ", skiprows=1)
    votes.index = votes["AREA"].mask(votes["AREA"].duplicated(), votes["AREA"] + "-special")
    rows = _read("fte_2022_deluxe_intervals.csv").query("branch == 'ussenate'")
    units = _units(data, 2022, rows["district"])
    return pd.DataFrame(
        {
            "election": 2022,
            "date": pd.Timestamp("2022-11-08"),
            "unit": units,
            "share": units.map(_two_party(votes["DEM"], votes["REP"])),
            "margin": rows["forecast"],
            "lo80": 50 + rows["ci_low"] / 2,
            "hi80": 50 + rows["ci_high"] / 2,
            "win_prob": inferred_chances(rows),
        }
    )


def inferred_chances(rows: pd.DataFrame) -> pd.Series:
    """The chance that a margin is positive, by a normal curve as wide as its 80% interval."""
    sd = (rows["ci_high"] - rows["ci_low"]) / (2 * ndtri(0.9))
    return pd.Series(ndtr(rows["forecast"] / sd), rows.index)


def senate_2024(_: Dataset) -> pd.DataFrame:
    """Daily medians, and the last day's probability. The intervals state no level."""
    races = json.loads(source("forecasts/fte_senate_2024_timeseries.json").read_bytes())
    rows = pd.json_normalize(
        races, "timeseries", [["latest", "seat"], ["latest", "latest", "dem"]], errors="ignore"
    )
    date = pd.to_datetime(rows["date"])
    return pd.DataFrame(
        {
            "election": 2024,
            "date": date,
            "unit": rows["latest.seat"].str.replace("-2", "-special"),
            "share": _two_party(rows["dem.median"], rows["rep.median"]),
            "win_prob": (rows["latest.latest.dem"].astype(float) / 100).where(date == date.max()),
        }
    )


def governors(_: Dataset) -> pd.DataFrame:
    rows = _read("fte_governor_2010_2022.csv")
    return _by_party(
        rows[rows["forecast_type"].fillna("deluxe") == "deluxe"],  # 2010 had one model.
        year="election",
        state="unit",
        forecast_date="date",
        projected_voteshare="dem_share",
        probwin="win_prob",
    ).drop(columns="dem_share")


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(source(f"forecasts/{name}"), low_memory=False)


def _units(data: Dataset, election: int, seats: pd.Series) -> pd.Series:
    """The unit of each seat, which may be written GA-3 or GA-S3."""
    units = data["races"].query(f"election == {election}").set_index("seat")["unit"]
    return seats.str.replace("-S", "-").map(units)


def _two_party(dem: pd.Series, rep: pd.Series) -> pd.Series:
    return 100 * dem / (dem + rep)


def _by_party(rows: pd.DataFrame, **names: str) -> pd.DataFrame:
    """From a row for each candidate, the leading Democrat's with the two-party `share`."""
    rows = rows.rename(columns=names).astype({"date": "datetime64[s]"})
    rows = rows.sort_values("dem_share", ascending=False).drop_duplicates([*_KEY, "party"])
    dem, rep = (rows[rows["party"] == party].set_index(_KEY) for party in "DR")
    share = _two_party(dem["dem_share"], rep["dem_share"])
    return dem.filter(names.values()).assign(share=share).reset_index()
