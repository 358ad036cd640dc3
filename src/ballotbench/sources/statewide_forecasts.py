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
    """Read FiveThirtyEight's final Senate probabilities of 2008-2012, as the Democrat's chance.

    The file names candidates and not parties, so its surnames are matched to the nominees'. Some
    are misspelt, so either nominee's row will do.
    """
    rows = _read_forecast_file("fte_senate_2008_2012_final.csv")
    state = rows["state"].str.removesuffix(" (special election)")
    unit = state.map(parse_unit)
    rows = rows.assign(
        election=rows["year"], unit=unit.mask(state != rows["state"], unit + "-special")
    )
    rows = rows.merge(data["nominees"], on=["election", "unit"])
    surnames = rows["candidate"].str.split().str[-1]
    is_nominee = [surname in name for surname, name in zip(surnames, rows["name"], strict=True)]
    # The Democrat's row is taken if it matched, and else the Republican's.
    rows = rows[is_nominee]
    rows = rows.sort_values("party", kind="stable").drop_duplicates(["election", "unit"])
    chance = rows["forecast_prob"].where(rows["party"] == "D", 1 - rows["forecast_prob"])
    return rows.assign(date=election_days(rows["election"]))[_KEY].assign(win_prob=chance)


def senate_2016(publisher: str) -> pd.DataFrame:
    """Read one publisher's Senate forecast of 2016 from BuzzFeed's collection."""
    rows = _read_forecast_file(f"buzzfeed_2016_{publisher}.csv").query(
        "office == 'S' and party == 'D'"
    )
    return rows[["win_prob"]].assign(
        election=2016,
        date=pd.to_datetime(rows["date"]),
        unit=rows["state"],
        margin=100 * rows["est_diff"],
    )


def senate_2018(data: Dataset) -> pd.DataFrame:
    """Read FiveThirtyEight's daily Senate forecasts of 2018, from its deluxe model."""
    rows = _read_forecast_file("fte_senate_2018.csv").query("model == 'deluxe'")
    seats = rows["state"] + "-" + rows["class"].astype(str)
    return _democrats_rows(
        rows.assign(election=2018, unit=_units_of_seats(data, 2018, seats)),
        forecastdate="date",
        voteshare="dem_share",
        win_probability="win_prob",
        p10_voteshare="lo80",
        p90_voteshare="hi80",
    )


def senate_2020(data: Dataset) -> pd.DataFrame:
    """Read FiveThirtyEight's daily Senate forecasts of 2020, from its deluxe model."""
    rows = _read_forecast_file("fte_senate_2020.csv").query("expression == '_deluxe'")
    return pd.DataFrame(
        {
            "election": 2020,
            "date": pd.to_datetime(rows["forecastdate"], format="%m/%d/%y"),
            "unit": _units_of_seats(data, 2020, rows["district"]),
            "share": _two_party_share(rows["voteshare_mean_D1"], rows["voteshare_mean_R1"]),
            "dem_share": rows["voteshare_mean_D1"],
            "lo80": rows["p10_voteshare_simmed_D1"],
            "hi80": rows["p90_voteshare_simmed_D1"],
            "win_prob": rows["winner_Dparty"],
        }
    )


def senate_2022(data: Dataset) -> pd.DataFrame:
    """Read FiveThirtyEight's final Senate forecast of 2022, which survives only in two extracts.

    One has the shares, and the other the margin's 80% interval. Neither has the probabilities.
    """
    shares = final_shares("fte_senate_2022_final_deluxe.csv")
    # A state's second row is its special election.
    shares.index = shares.index.where(~shares.index.duplicated(), shares.index + "-special")
    rows = intervals_of_2022("ussenate")
    units = _units_of_seats(data, 2022, rows["unit"])
    return rows.assign(unit=units, share=units.map(shares))


def final_shares(name: str) -> pd.Series:
    """Read the two-party shares, by place, from an extract of a final FiveThirtyEight forecast."""
    votes = pd.read_csv(source(f"forecasts/{name}"), sep=" ", skiprows=1, index_col="AREA")
    return _two_party_share(votes["DEM"], votes["REP"])


def intervals_of_2022(branch: str) -> pd.DataFrame:
    """Read FiveThirtyEight's final margins of 2022 for one chamber, under its names of units."""
    rows = _read_forecast_file("fte_2022_deluxe_intervals.csv")
    rows = rows[rows["branch"] == branch]
    return pd.DataFrame(
        {
            "election": 2022,
            "date": pd.Timestamp("2022-11-08"),
            "unit": rows["district"],
            "margin": rows["forecast"],
            # A margin of m points is a share of 50 + m / 2.
            "lo80": 50 + rows["ci_low"] / 2,
            "hi80": 50 + rows["ci_high"] / 2,
            "win_prob": inferred_chances(rows),
        }
    )


def inferred_chances(rows: pd.DataFrame) -> pd.Series:
    """Estimate the Democrat's chance of winning from a `forecast` margin and its 80% interval.

    It serves a published forecast whose probabilities were not kept. The error is taken as normal:
    sd = (ci_high - ci_low) / (2 z), where z is the standard normal's 90th percentile, and the
    chance is Phi(forecast / sd).
    """
    sd = (rows["ci_high"] - rows["ci_low"]) / (2 * ndtri(0.9))
    return pd.Series(ndtr(rows["forecast"] / sd), rows.index)


def senate_2024(_data: Dataset) -> pd.DataFrame:
    """Read FiveThirtyEight's daily Senate medians of 2024, and its last day's probabilities.

    The intervals are left out, since the file does not state their level.
    """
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
            "share": _two_party_share(rows["dem.median"], rows["rep.median"]),
            "win_prob": (rows["latest.latest.dem"].astype(float) / 100).where(date == date.max()),
        }
    )


def governors(_data: Dataset) -> pd.DataFrame:
    """Read FiveThirtyEight's governor forecasts of 2010, 2018 and 2022."""
    rows = _read_forecast_file("fte_governor_2010_2022.csv")
    # `dem_share`, of all votes, is read only to compute the two-party share, and is then dropped.
    return _democrats_rows(
        rows[rows["forecast_type"].fillna("deluxe") == "deluxe"],  # 2010 had one model.
        year="election",
        state="unit",
        forecast_date="date",
        projected_voteshare="dem_share",
        probwin="win_prob",
    ).drop(columns="dem_share")


def _read_forecast_file(name: str) -> pd.DataFrame:
    return pd.read_csv(source(f"forecasts/{name}"), low_memory=False)


def _units_of_seats(data: Dataset, election: int, seats: pd.Series) -> pd.Series:
    """Return our unit for each Senate seat in one election. A seat is written GA-3 or GA-S3."""
    units = data["races"].query(f"election == {election}").set_index("seat")["unit"]
    return seats.str.replace("-S", "-").map(units)


def _two_party_share(dem: pd.Series, rep: pd.Series) -> pd.Series:
    """Return the Democrat's share of the two-party vote, in points."""
    return 100 * dem / (dem + rep)


def _democrats_rows(rows: pd.DataFrame, **new_names: str) -> pd.DataFrame:
    """Turn a row for each candidate into one for each race and date: the leading Democrat's.

    `new_names` maps the file's columns to ours, and only those are kept. The two-party `share`
    against the leading Republican is added.
    """
    rows = rows.rename(columns=new_names).astype({"date": "datetime64[s]"})
    rows = rows.sort_values("dem_share", ascending=False).drop_duplicates([*_KEY, "party"])
    dem = rows[rows["party"] == "D"].set_index(_KEY)
    rep = rows[rows["party"] == "R"].set_index(_KEY)
    share = _two_party_share(dem["dem_share"], rep["dem_share"])
    return dem.filter(new_names.values()).assign(share=share).reset_index()
