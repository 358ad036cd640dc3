import io

import numpy as np
import pandas as pd
import pytest
from reading import read_forecast
from scipy import stats

from ballotbench.core.errors import UserError
from ballotbench.core.states import STATES
from ballotbench.data.dataset import bundled
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.scoring.postmortem import postmortem

EVEN = pd.DataFrame(
    {"actual": 50.0}, pd.MultiIndex.from_product([[2020], STATES], names=["election", "unit"])
)


def read(text, **options):
    return read_forecast(pd.read_csv(io.StringIO(text), dtype=str), **{"election": 2020} | options)


def figures(text, **options):
    table = read(text, **options).forecast().table
    return table.drop(columns=["forecaster", "election", "date", "unit"]).iloc[0].to_dict()


def scores(text, outcomes=None, **options):
    outcomes = bundled().outcomes if outcomes is None else outcomes
    return postmortem(read(text, **options).forecast(), outcomes).scores


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("state,share,lo80,hi80,win_prob\nPA,52,48,55,0.9", {}),
        ("State,DemShare,Lower 80%,Upper 80%,Win chance\nPA,0.52,0.48,0.55,90", {}),
        ('fips,Biden,lwr,upr,p_win\n42,52%,"48,0",55,90%', {"level": 80}),
        ("unit,Trump share,lower_10,upper_90,P(Republican)\nPA,48,45,52,0.1", {}),
        ("unit,fit,lo,hi,prob\nPA,48,45,52,0.1", {"party": "rep", "level": 0.8}),
        ("unit,margin,lo80,hi80,dem_prob,rep_prob\nPA,D+4,R+4,10,0.9,0.1", {}),
        ("unit,gop_margin,lo80,hi80,dem_prob\nPA,-4,-10,4,0.9", {}),
        ("unit,mean,median,lower,upper,level,win_prob\nPA,52,53,48,55,80,0.9", {}),
        ("unit,party,share,lo80,hi80,win_prob\nPA,R,48,45,52,.1\nPA,Dem,52,48,55,.9", {}),
        (
            "where,a,b,c,d\nPA,52,48,55,0.9",
            {"share": "a", "lower": "b", "upper": "c", "win_prob": "D", "level": 80},
        ),
    ],
)
def test_one_forecast_in_many_forms_gives_the_same_figures(text, options):
    assert figures(text, **options) == {"share": 52, "lo80": 48, "hi80": 55, "win_prob": 0.9}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,share\nWI,50\nPensylvania,51", "row 2: 'Pensylvania'.*Did you mean Pennsylvania"),
        ("state,share\nPA,50\nWI,50\nPennsylvania,51", "row 3: .*PA is also in row 1"),
        ("state,share\nPA,151", "row 1: share '151' is out of range"),
        ("state,share,lo80,hi80\nPA,50,53,47", "row 1: the 80% interval is reversed"),
        ("state,share,lo80,hi80\nPA,50,,53\nWI,50,47,53", "only one end"),
        ("state,share,lo80,hi80\nWY,30,66,74", "far from the forecast"),
        ("state,share,lo,hi\nPA,50,47,53", "--level 80"),
        ("state,share,lo80\nPA,50,47", "--lower and --upper"),
        ("state,share,sd\nPA,50,-1", "row 1: sd '-1' is out of range"),
        ("state,share,sd\nPA,50,0.03", "looks like a fraction"),
        ("state,dem_prob,rep_prob\nPA,0.007,0.003", r"add up to 0\.01"),
        ("state,dem_share,rep_share\nPA,60,55", "add up to 115"),
        ("state,Biden\nPA,0.55", "--share 'Biden' or --win-prob 'Biden'"),
        ("state,prediction,dem_share\nPA,52,51", "could each be the forecast"),
        ("state,margin\nPA,0.5", "points or in fractions"),
        ("state,share\nWY,70\nCA,35\nNY,38\nPA,49", "mirrored.*--party rep"),
        ("state,win_prob\nWY,1\nCA,0\nNY,0.01", "mirrored.*--party rep"),
        ("state,share,win_prob\nWY,30,1\nCA,65,0\nNY,62,0", "favour the other"),
        ("state,q10,q50,q90\nPA,52,50,55", "Put them in order"),
        ("state,colour\nPA,blue", "--share, --margin or --win-prob"),
        ("draw,state,share\n1,PA,50\n2,PA,51\n1,WI,50", "some draws lack WI"),
        ("state,date,share\nPA,2016-11-01,50", "Unknown election '2020'"),
    ],
)
def test_a_faulty_or_doubtful_forecast_is_refused_with_the_fix(text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_a_mirrored_forecast_is_read_once_the_party_is_given():
    text = "state,dem_share\nCA,35\nNY,38\nWY,70"
    assert figures(text, party="rep") == {"share": 65}
    assert figures(text, party="dem") == {"share": 35}


def test_a_nominees_name_is_a_share_or_a_probability_by_its_values_and_gives_the_election():
    shares = pd.DataFrame({"state": ["CA", "PA", "WY"], "Harris": [60, 50, 28]})
    chances = shares.assign(Harris=[1, 0.5, 0.01])
    assert read_forecast(shares).table[["election", "share"]].iloc[0].tolist() == [2024, 60]
    assert read_forecast(chances).table["win_prob"].tolist() == [1, 0.5, 0.01]


@pytest.mark.parametrize("options", [{}, {"share": "dem"}, {"share": "dem", "rep_share": "rep"}])
def test_both_parties_shares_of_all_votes_are_converted_whether_named_or_not(options):
    assert figures("state,dem,rep\nPA,54,36", **options) == {"share": 60, "dem_share": 54}


def test_names_and_codes_meet_in_the_results():
    assert scores("state,share\nPA,51\nWisconsin,60", EVEN)["mae"] == 5.5


def test_the_republicans_probability_is_scored_as_the_democrats_complement():
    assert scores("state,P(Republican)\nTX,0.7")["brier"] == pytest.approx(0.09)


def test_shares_alone_have_no_brier_score():
    found = scores("state,share\nPA,0.52")
    assert np.isnan(found["brier"]) and found["accuracy"] == 1


def test_no_spread_makes_the_crps_the_absolute_error():
    assert scores("state,share,sd\nPA,53,0", EVEN)["crps"] == 3


def test_a_standard_deviation_takes_the_scale_of_its_share_or_margin():
    texts = ["share,sd\nPA,0.52,0.03", "share,se\nPA,52,3", "margin,sd\nPA,4,6"]
    assert [figures(f"state,{text}") for text in texts] == [{"share": 52, "sd": 3}] * 3


@pytest.mark.parametrize(
    "text",
    [
        "draw,state,share\n1,PA,48\n2,PA,52",
        "sim,PA\n1,0.48\n2,0.52",
        "location,output_type,output_type_id,value\n42,sample,a,48\n42,sample,b,52",
    ],
)
def test_the_crps_of_two_draws_either_side_of_the_result_is_one(text):
    found = scores(text, EVEN)
    assert (found["crps"], found["rmse"]) == (1, 0)


def test_hubverse_quantiles_give_intervals_and_approach_the_crps():
    levels = np.arange(1, 200) / 200
    rows = pd.DataFrame(
        {
            "model_id": "team",
            "reference_date": "2020-11-01",
            "location": "42",
            "output_type": [*["quantile"] * 199, "pmf"],
            "output_type_id": [*map(str, levels), "dem"],
            "value": [*stats.norm.ppf(levels, 52, 3), 0.75],
        }
    )
    forecast = read_forecast(rows).forecast()
    assert forecast.table.loc[0, ["share", "hi80", "win_prob"]].tolist() == pytest.approx(
        [52, 55.8447, 0.75], abs=1e-4
    )
    normal = scores("state,share,sd\nPA,52,3", EVEN)["crps"]
    assert postmortem(forecast, outcomes=EVEN).scores["wis"] == pytest.approx(normal, rel=0.01)


def test_all_vote_shares_are_converted_while_their_interval_is_checked_as_published():
    result = pd.DataFrame({"actual": 50.0, "dem_share": 45.0, "rep_share": 45.0}, EVEN.index)
    found = scores("state,dem_share,rep_share,lo80,hi80\nPA,48,32,44,49", result)
    assert (found["bias"], found["coverage_80"]) == (10, 1)
    assert scores("state,dem_share\nPA,48", result, basis="all-vote")["bias"] == 3
    assert scores("state,margin\nPA,4", result, basis="all-vote")["bias"] == 2


DATED = "state,date,share\nPA,2020-10-04,54\nPA,2020-11-03 08:00,53\nPA,2020-11-03 17:00,52\n"


@pytest.mark.parametrize(
    ("choice", "share"),
    [({}, 52), ({"date": "2020-10-20"}, 54), ({"horizon": 30}, 54), ({"horizon": 0}, 52)],
)
def test_the_forecast_is_the_latest_by_the_chosen_day_and_never_after_the_election(choice, share):
    file = read(DATED + "PA,2020-11-04,50.6")
    assert file.forecast(**choice).table["share"].tolist() == [share]


def test_a_day_before_the_first_forecast_is_refused_with_the_dates():
    with pytest.raises(UserError, match="from 2020-10-04 to 2020-11-03"):
        read(DATED).forecast(horizon=31)


def test_the_description_names_each_column_and_what_was_left_out():
    description = "\n".join(read("state,gop_share,notes\nPA,48,x\nWI,,y").description)
    for part in ("gop_share: Republican share", "two-party", "Not used: notes", "row 2: left out"):
        assert part in description


def respell(clean, random, folder):
    """The same forecast as somebody else might have saved it."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    rep, comma, suffix = pick(True, False), pick(True, False), pick("csv", "csv", "xlsx", "json")
    side = pick("rep", "Trump", "GOP") if rep else pick("dem", "Biden", "Democratic")
    columns = [clean["share"], clean["lo80"], clean["hi80"], 100 * clean["win_prob"]]
    if rep:
        columns = [100 - columns[at] for at in (0, 2, 1, 3)]
    names = [pick("share", "vote share"), "lower 80", "hi80", pick("win prob", "chance")]
    date = clean["date"].dt.strftime(pick("%Y-%m-%d", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"))
    table = {
        "state": clean["unit"].map(pick(str, str.lower, PRESIDENTIAL_CALENDAR.name)),
        "forecast date": date,
    }
    for name, column in zip(names, columns, strict=True):
        form, scale = pick(("{:.1f}", 1), ("{:.3f}", 100), ("{:.1f}%", 1))
        table[f"{side} {name}"] = (column / scale).map(form.format).str.replace(".", ".,"[comma])
    table = pd.DataFrame(table).sample(frac=1, random_state=random)
    table = table[random.permutation(table.columns)].rename(columns=pick(str.upper, str.title, str))
    path = folder / f"forecast.{suffix}"
    if suffix == "csv":
        text = table.to_csv(
            sep=pick(*",;\t"), index=pick(True, False), lineterminator=pick("\n", "\r\n")
        )
        path.write_bytes((pick("", "\ufeff") + pick("", "My forecast\n\n") + text).encode())
    elif suffix == "xlsx":
        table.to_excel(path, index=False, startrow=pick(0, 3))
    else:
        table.to_json(path, orient=pick("records", "split"))
    return path


@pytest.mark.parametrize("seed", range(24))
def test_a_random_forecast_in_a_random_spelling_gets_the_scores_of_its_figures(
    seed, tmp_path, data
):
    random = np.random.default_rng(seed)
    actual = data.outcomes.loc[2020, "actual"][random.choice(STATES, 25, replace=False)]
    share = (actual + random.normal(0, 3, 25)).clip(8, 92).round(1)
    chance = stats.norm.cdf(share, 50, 6).round(3)
    clean = pd.DataFrame({"share": share, "lo80": share - 3, "hi80": share + 4, "win_prob": chance})
    clean = clean.reset_index().assign(date=pd.Timestamp("2020-10-30"))

    found = postmortem(
        read_forecast(respell(clean, random, tmp_path)).forecast(), data.outcomes
    ).scores

    assert [found[name] for name in ("rmse", "bias", "brier", "coverage_80", "n")] == pytest.approx(
        [
            np.sqrt(np.mean((share - actual) ** 2)),
            np.mean(share - actual),
            np.mean((chance - (actual > 50)) ** 2),
            np.mean(actual.between(share - 3, share + 4)),
            25,
        ]
    )


def test_draws_of_all_votes_are_not_taken_for_two_party_shares():
    with pytest.raises(UserError, match="Give two-party shares"):
        figures("draw,state,dem_all_vote_share\n1,PA,48\n2,PA,49\n")
    both = "draw,state,dem_share,rep_share\n1,PA,45,45\n2,PA,54,36\n"
    assert scores(both)["mae"] == scores("state,dem_share\nPA,55\n")["mae"]


def test_draws_of_both_parties_that_sum_to_100_are_two_party():
    text = "draw,state,dem_share,rep_share\n1,PA,48,52\n2,PA,52,48\n"
    assert scores(text)["mae"] == scores("state,dem_share\nPA,50\n")["mae"]
