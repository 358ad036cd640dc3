"""The Senate and governor data against sources and figures that they are not built from."""

import numpy as np
import pandas as pd
import pytest

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import bundled
from ballotbench.offices.senate import seat_holders
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources import statewide_polls
from ballotbench.sources.build.polls import averages_of_polls, poll_pools
from ballotbench.sources.contests import Contests
from ballotbench.sources.polls import fetched_polls
from ballotbench.sources.published import published_forecasts
from ballotbench.sources.ratings import fetched_ratings
from ballotbench.sources.statewide_forecasts import governors, inferred_chances

RACE = ["election", "unit"]
SHIPPED_OFFICES = ("senate", "governor")


@pytest.fixture(scope="module", autouse=True)
def fetched(sources):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALLOTBENCH_SOURCES", str(sources))
        yield


@pytest.fixture(scope="module")
def polls(fetched):
    return {office: fetched_polls(bundled(office)) for office in SHIPPED_OFFICES}


def two_party(dem, rep):
    return 100 * dem / (dem + rep)


def rmse(errors):
    return np.sqrt((errors**2).mean())


def test_senate_results_agree_with_mits_count(sources):
    earlier = pd.read_csv(sources / "results/senate_medsl_1976_2020.csv", encoding="latin-1")
    latest = pd.read_csv(sources / "results/senate_medsl_2024.csv")
    mit = pd.concat([earlier.rename(columns={"candidatevotes": "votes"}), latest])
    mit, race = mit[mit["stage"].str.lower() == "gen"], ["year", "state_po", "special"]
    mit["votes"] = mit.groupby([*race, "candidate"])["votes"].transform("sum")
    mit = mit.pivot_table("votes", race, "party_simplified", "max")
    nominees = Contests("senate").nominees.query("scored")
    ours = nominees.pivot(index=["election", "state", "special"], columns="side", values="votes")
    theirs = two_party(mit["DEMOCRAT"], mit["REPUBLICAN"]).rename_axis(ours.index.names)
    gap = (two_party(ours["D"], ours["R"]) - theirs).dropna().abs().droplevel("special")
    assert (len(ours), len(gap)) == (803, 764)
    # MIT has Georgia's run-offs, and two partial counts of 2006. Pennsylvania's gap is unexplained.
    differing = [(1992, "GA"), (2006, "NJ"), (2006, "WV"), (2008, "GA"), (2018, "PA")]
    assert gap[gap > 0.1].index.tolist() == differing


def test_governors_results_agree_with_the_file_of_shares(sources):
    rows = pd.read_csv(sources / "results/governor_shares_1980_2025.csv", parse_dates=["date"])
    rows = rows.assign(election=rows["date"].dt.year, unit=rows["region"].map(find_unit))
    rows = rows[rows["date"] == election_days(rows["election"])].replace("democrat", "democratic")
    shares = rows.pivot_table("voteshare", RACE, "party", "max")
    ours = bundled("governor").outcomes.loc[1996:, "actual"].dropna()
    gap = (ours - two_party(shares["democratic"], shares["republican"])).dropna().abs()
    assert len(gap) == len(ours) == 335
    assert gap[gap > 0.1].round(1).to_dict() == {(1996, "IN"): 0.8, (1998, "AK"): 0.4}


def test_each_new_senate_has_the_republicans_of_the_seats_file(sources):
    listed = pd.read_csv(sources / "results/senate_seats_gov1347.csv")
    listed.index = listed["Years"].str[:4].astype(int) - 1
    data = bundled("senate")
    winners = data["results"][[*RACE, "winner"]]
    held = seat_holders(data["races"], winners, data["seat_changes"])
    won = data["races"].merge(winners).pivot(index="election", columns="seat", values="winner")
    gap = won.fillna(held).eq("R").sum(axis=1) - listed["Republicans"]
    # The file counts 2020 before Georgia's run-offs.
    assert gap.loc[1990:2020].tolist() == [0] * 15 + [-1]


@pytest.mark.parametrize(
    ("office", "paired", "differing"),
    [
        # The list misses three incumbents, and counts two governors who had not been elected.
        ("senate", 546, {(2020, "AL"), (2020, "MS")}),
        ("governor", 378, {(2018, "AR"), (2010, "AZ"), (2018, "IA")}),
    ],
)
def test_incumbents_agree_with_an_independent_list(sources, office, paired, differing):
    listed = pd.read_csv(sources / "results/candidates_2006_2020.csv")
    listed = listed[listed["office"] == office[0].upper()].drop(columns=["party", "office"])
    ours = bundled(office)["nominees"].query("office == @office")
    rows = ours.assign(year=ours["election"], state=ours["unit"].str[:2]).merge(listed)
    surnames = rows["name_snyder"].str.split(",").str[0].str.split().str[-1]
    rows = rows[
        [last in name for last, name in zip(surnames, rows["name"].str.upper(), strict=True)]
    ]
    rows = rows.sort_values("candidatevotes").drop_duplicates([*RACE, "party"], keep="last")
    wrong = rows[rows["incumbent"] != rows["inc"].isin([1, 2])]
    assert (len(rows), set(wrong.set_index(RACE).index)) == (paired, differing)


def test_the_races_of_2026_are_those_that_others_list(sources):
    listed = pd.read_csv(sources / "results/races_538.csv")
    listed = listed.query("cycle == 2026 and stage == 'general'").groupby("type")["state_abbrev"]
    polled = pd.read_csv(sources / "polls/senate_2026_asof_0520.csv").query("stage == 'general'")
    senate, governor = (
        set(bundled(o)["races"].query("election == 2026")["unit"]) for o in SHIPPED_OFFICES
    )
    assert governor == set(listed.get_group("GubernatorialRace"))
    assert senate == {*listed.get_group("SenateRace"), *polled["state"]} - {"US"}


@pytest.mark.parametrize(
    ("office", "races", "error", "bias"),
    [("senate", 394, 3.39, 0.27), ("governor", 312, 3.12, 0.41)],
)
def test_a_plain_average_gets_the_reference_and_ours_is_as_good(
    sources, office, races, error, bias
):
    field = Contests(office).first_round.query("scored and date.dt.month == 11")
    votes = field.pivot_table("votes", ["race_id", *RACE], "party", "max")
    actual = two_party(votes["D"], votes["R"])
    rows = pd.read_csv(sources / "polls/polls_1998_2022_538_raw.csv")
    rows = rows.query("cand1_party == 'DEM' and cand2_party == 'REP'").assign(
        share=lambda r: two_party(r["cand1_pct"], r["cand2_pct"]),
        age=lambda r: (pd.to_datetime(r["electiondate"]) - pd.to_datetime(r["polldate"])).dt.days,
    )
    rows = pd.concat([rows[["race_id", "share", "age"]], polls_of_2024(sources, office)])
    plain = rows.groupby("race_id").apply(
        lambda race: np.average(race["share"], weights=0.5 ** (race["age"] / 7))
    )
    # The reference was computed on the source's own counts, two of which the build completes.
    uncorrected = actual.copy()
    if office == "senate":
        uncorrected.loc[:, 2006, "NJ"] = two_party(58_333, 41_998)
        uncorrected.loc[:, 2006, "WV"] = two_party(159_154, 47_408)
    as_in_reference = plain.sub(uncorrected).dropna()
    assert len(as_in_reference) == races
    found = (rmse(as_in_reference), as_in_reference.mean())
    assert found == pytest.approx((error, bias), abs=0.02)
    plain = plain.sub(actual).dropna()

    data = bundled(office)
    eve = data["poll_averages"].groupby(RACE)["dem"].last() - data.outcomes["actual"]
    both = pd.concat([eve, plain.droplevel("race_id")], axis=1).dropna()
    assert len(both) >= races - 24 and rmse(both[0]) < rmse(both[1])  # Ours has no odd years.


def polls_of_2024(sources, office):
    name = {"senate": "senate_538_2024", "governor": "governor_538_2018_2024"}[office]
    rows = pd.read_csv(sources / f"polls/{name}.csv").query("cycle == 2024 and not hypothetical")
    start, end = (pd.to_datetime(rows[f"{n}_date"], format="%m/%d/%y") for n in ("start", "end"))
    rows["age"] = (pd.Timestamp("2024-11-05") - (start + (end - start) / 2)).dt.days
    shares = rows.query("age <= 21").pivot_table("pct", ["race_id", "poll_id", "age"], "party")
    return two_party(shares["DEM"], shares["REP"]).dropna().reset_index(name="share")


@pytest.mark.parametrize("office", SHIPPED_OFFICES)
def test_a_poll_is_known_after_its_fieldwork_and_by_its_election(polls, office):
    rows = polls[office]
    assert (rows["end_date"] <= rows["date"]).all()
    assert (rows["date"] <= election_days(rows["election"])).all()
    rows = rows[~rows["poll_id"].str.startswith("early-")]  # These have tests of their own.
    early = rows.query("election < 2018")
    assert (election_days(early["election"]) - early["date"]).dt.days.max() == 61 - 3
    assert rows[["dem", "rep", "pollster"]].notna().all(axis=None)


def test_a_listed_poll_is_of_both_nominees_and_dated_by_its_entry(polls, sources):
    listed = pd.read_csv(sources / "polls/senate_538_2018_2022.csv")
    listed = listed.query("cycle == 2022 and state == 'Pennsylvania'")
    pairs = listed.pivot_table("pct", ["poll_id", "question_id", "created_at"], "answer")
    pairs = pairs[["Fetterman", "Oz"]].dropna().reset_index()
    pairs["date"] = pd.to_datetime(pairs["created_at"], format="%m/%d/%y %H:%M").dt.normalize()
    pairs = pairs[pairs["date"] <= "2022-11-08"]
    ours = polls["senate"].query("election == 2022 and unit == 'PA'")[["date", "dem", "rep"]]
    assert len(ours) < listed["question_id"].nunique()
    assert sorted(ours.to_numpy().tolist()) == sorted(
        pairs[["date", "Fetterman", "Oz"]].to_numpy().tolist()
    )


def test_the_results_in_the_poll_files_move_no_poll(polls, monkeypatch):
    read = pd.read_csv

    def scrambled(path, **options):
        rows = read(path, **options)
        if "actual_margin" in rows:  # It names a poll's race, so it may move only a little.
            rows["actual_margin"] += 0.001
        told = {"cand1_actual", "cand2_actual", "margin_actual", "error", "bias", "rightcall"}
        return rows.assign(**dict.fromkeys(told & set(rows), 0))

    monkeypatch.setattr(statewide_polls.pd, "read_csv", scrambled)
    assert fetched_polls(bundled("governor")).equals(polls["governor"])


@pytest.mark.parametrize("build", [averages_of_polls, poll_pools])
def test_later_polls_move_no_earlier_figure(polls, build):
    rows, day = polls["senate"].query("election == 2014"), pd.Timestamp("2014-10-14")
    whole, cut = build(rows), build(rows[rows["date"] <= day])
    before = [part[part["date"] <= day].reset_index(drop=True) for part in (whole, cut)]
    assert len(before[0]) > 100 and not whole.equals(cut)
    assert before[0].equals(before[1])


def test_ratings_foretell_winners_as_often_as_is_known():
    rows = pd.concat(
        fetched_ratings(bundled(o)).join(bundled(o).outcomes, RACE) for o in SHIPPED_OFFICES
    )
    assert (election_days(rows["election"]) - rows["date"]).dt.days.eq(1).all()
    rows = rows.query("election <= 2022").dropna(subset="actual")
    # The reference leaves out the second race in a state.
    assert (len(rows), rows["unit"].isin(bundled().races.units).sum()) == (616, 609)
    won = rows.groupby("rating")["won"].mean().round(2).drop(0)
    assert won.to_dict() == {-3: 0, -2: 0, -1: 0.14, 1: 0.78, 2: 0.98, 3: 1}


def test_ratings_find_specials_and_districts():
    senate, president = (
        fetched_ratings(bundled(office)).set_index(RACE)["rating"]
        for office in ("senate", "president")
    )
    assert senate.index.is_unique and president.index.is_unique
    assert senate[[(2024, "NE"), (2024, "NE-special"), (2020, "AZ")]].tolist() == [-1, -3, 1]
    assert president[2024][["NE", "NE-2", "ME-2"]].tolist() == [-3, 2, -2]
    assert (2012, "WI") not in fetched_ratings(bundled("governor")).set_index(RACE).index


def published(office, horizon=1):
    """Each publisher's rows, with their errors and Brier scores."""
    data = bundled(office)
    tables = {one.name: one.forecast.table for one in published_forecasts(data, horizon)}
    rows = pd.concat(tables, names=["name"]).filter([*RACE, "share", "win_prob"])
    rows = rows.join(data.outcomes, RACE).set_index("election", append=True).droplevel(1)
    return rows.assign(
        error=rows["share"] - rows["actual"], brier=(rows["win_prob"] - rows["won"]) ** 2
    )


def scores(rows):
    return f"{len(rows)} {rmse(rows['error']):.2f} {rows['brier'].mean():.4f}".replace("nan ", "")


def test_fivethirtyeights_final_forecasts_get_the_reference_scores():
    everyone = pd.concat({office: published(office) for office in SHIPPED_OFFICES})
    rows = everyone.xs("FiveThirtyEight", level="name")
    assert {race: scores(part) for race, part in rows.groupby(level=[0, 1])} == {
        ("senate", 2008): "33 0.0084",
        ("senate", 2010): "33 0.0685",
        ("senate", 2012): "31 0.0668",
        ("senate", 2018): "31 2.27 0.0514",
        ("senate", 2020): "32 3.96 0.0541",
        ("senate", 2022): "32 2.82 0.0386",
        ("senate", 2024): "31 2.54 0.0315",
        ("governor", 2010): "34 0.0351",
        ("governor", 2018): "36 2.03 0.0681",
        ("governor", 2022): "36 3.40 0.0350",
    }
    assert scores(rows.query("election >= 2018")) == "198 2.91 0.0467"
    assert everyone.xs(2016, level="election").groupby("name").size().to_dict() == {
        "Daily Kos": 31,
        "NYT Upshot": 31,
        "Princeton Election Consortium": 13,
    }


def test_at_30_days_only_forecasts_of_that_time_are_scored():
    rows = published("senate", 30).loc["FiveThirtyEight"]
    assert rows.groupby("election")["win_prob"].count().to_dict() == {2018: 31, 2020: 32, 2024: 0}
    assert rmse(rows.loc[2018, "error"]) != pytest.approx(2.27, abs=0.1)


def test_inferred_probabilities_are_marked_and_close_to_those_that_are_known(sources):
    assert "2022 are inferred" in " ".join(published_forecasts(bundled("senate"))[0].notes)
    rows = pd.read_csv(sources / "forecasts/fte_2022_deluxe_intervals.csv", index_col="state_abbr")
    inferred = inferred_chances(rows.query("branch == 'governor'"))
    known = governors(bundled("governor")).query("date >= '2022-11-08'").set_index("unit")
    gap = (inferred - known["win_prob"]).abs()
    assert gap.count() == 36 and gap.max() < 0.0075
