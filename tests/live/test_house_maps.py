"""The House of 2026 and 2028 from a user's files. Every figure and new name is made up."""

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import ballotbench as bb
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.models import Regressor

NEW_UTAH = {"UT-1": 62, "UT-2": 33, "UT-3": 30, "UT-4": 31}


def leans(shares=NEW_UTAH, election=2024):
    rows = pd.DataFrame({"district": list(shares), "share": list(shares.values())})
    return rows.assign(election=election, lines=2026).to_csv(index=False)


def load(folder, **files):
    (folder / "house").mkdir()
    for name, text in files.items():
        (folder / "house" / f"{name}.csv").write_text(text)
    return bb.load_data(folder, office="house")


def forecast(data, election=2026):
    model = Regressor(LinearRegression(), ["lean", "incumbency"])
    live = bb.forecast_election(model, data, election=election, draws=1000)
    return live.table["share"], " ".join(live.notes)


def test_an_old_map_is_never_used_silently_and_new_lines_move_their_districts(tmp_path):
    old, notes = forecast(bundled("house"))
    assert "the lines of 2024 still hold in 2026 for 429 districts" in notes

    data = load(tmp_path, presidential_by_district=leans())
    new, notes = forecast(data)
    assert "the lines of 2024 still hold in 2026 for 425 districts" in notes
    assert "The lines are new in 4 races (UT-1, UT-2, UT-3 and UT-4)" in notes
    assert new["UT-1"] > old["UT-1"] + 15
    pd.testing.assert_series_equal(new.drop(list(NEW_UTAH)), old.drop(list(NEW_UTAH)))

    later, notes = forecast(data, 2028)
    assert "the lines of 2024 or 2026 still hold in 2028" in notes
    assert later["UT-1"] > later["UT-2"] + 15


def test_a_member_who_moves_takes_their_record_along_and_a_namesake_does_not(tmp_path):
    nominees = (
        "election,district,party,name\n2026,UT-1,R,Bob Red\n2026,UT-2,R,Blake Moore\n"
        "2026,PA-7,R,Ryan Mackenzie\n2026,PA-1,R,Rick Mackenzie\n2026,OH-2,R,Blake Moore\n"
    )
    # A calendar that marks an uncontested district, and does not link any race to an earlier one.
    calendar = bundled("house")["races"].query("election == 2026").filter(regex="^(?!previous)")
    calendar.loc[calendar["unit"] == "MA-1", ["scored", "settled"]] = False, "D"
    data = load(tmp_path, nominees=nominees, races=calendar.to_csv(index=False))
    assert data.races.uncontested(2026) == {"MA-1": "D"}

    upcoming = {2026: pd.Timestamp("2026-11-02")}
    before, after = (
        Panel(one, upcoming=upcoming).frame(["incumbency", "incumbent_margin"]).loc[2026]
        for one in (bundled("house"), data)
    )
    units = ["UT-1", "UT-2", "PA-7", "PA-1", "OH-2", "MA-2"]
    assert after.loc[units, "incumbency"].tolist() == [0, -1, -1, 0, 0, 0.9]
    # Without nominees, the margin is scaled by a chance of 0.9 that he runs.
    in_his_old_district = before.loc["UT-1", "incumbent_margin"] / 0.9
    assert after.loc["UT-2", "incumbent_margin"] == pytest.approx(in_his_old_district)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (leans(election=2026), "the election is not a presidential one"),
        (leans({unit: 100 - share for unit, share in NEW_UTAH.items()}), "UT average 61.0"),
        ("district,lean\nUT-01,D+12\n", "there is no column election. Give the columns"),
    ],
    ids=["midterm", "republican", "layout"],
)
def test_a_table_of_the_wrong_leans_is_refused(tmp_path, text, message):
    with pytest.raises(bb.UserError, match=message):
        load(tmp_path, presidential_by_district=text)
