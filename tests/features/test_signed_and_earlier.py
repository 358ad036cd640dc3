"""Features signed for the Democrats, and features that read earlier campaigns' polls."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.checks.scrambling import scramble
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.features.signed import SIGNED_NAMES
from ballotbench.models import Ensemble, Regressor, TimeForChange


def test_a_signed_feature_is_the_figure_times_the_presidents_party(data):
    table = Panel(data).frame([*SIGNED_NAMES, *SIGNED_NAMES.values()]).xs("PA", level="unit")
    signs = data["elections"].set_index("election")["incumbent_party"].map({"D": 1, "R": -1})
    for name, signed in SIGNED_NAMES.items():
        np.testing.assert_allclose(table[signed], table[name] * signs[table.index])
    # A recession under a Republican favours the Democrats.
    assert table.loc[2020, "signed_quarter_gdp"] > 20


def warnings_of(model, **options):
    notes = bb.backtest(model, elections=2024, **options).notes
    return [note for note in notes if note.startswith("Warning")]


def test_an_unsigned_feature_without_the_party_is_warned_of(caplog):
    careless = Regressor(Ridge(), ["poll", "gdp", "approval"])
    (warning,) = warnings_of(careless)
    assert "use signed_gdp and signed_approval" in warning
    assert caplog.messages == [warning]
    # Another member's reading the party does not help this one.
    assert warnings_of(Ensemble({"a": careless, "b": TimeForChange()})) == [warning]
    assert not warnings_of(careless, without=["fundamentals"])
    assert not warnings_of(Regressor(Ridge(), ["poll", "gdp", "incumbent_party"]))
    assert not warnings_of(Regressor(Ridge(), ["poll", "signed_gdp"]))


@bb.feature(lags=[1])
def last_miss(campaign):
    return (campaign.earlier_poll(1) - campaign.result(1)).fillna(0)


@bb.feature(lags=[1])
def earlier_figures(campaign):
    rows = campaign.earlier_table("poll_averages", 1).sort_values("date")
    last = rows.groupby("unit").last()
    return {
        "final": campaign.earlier_poll(1),
        "early": campaign.earlier_poll(1, horizon=60),
        "from_rows": 100 * last["dem"] / (last["dem"] + last["rep"]),
    }


@pytest.mark.parametrize(
    ("office", "race", "earlier"),
    [
        ("president", (2024, "WI"), (2020, "WI")),
        ("senate", (2022, "PA"), (2016, "PA")),
        ("senate", (2020, "MN"), (2018, "MN-special")),
    ],
)
def test_earlier_polls_are_those_of_the_seats_last_race(office, race, earlier):
    data = bundled(office)
    rows = data["poll_averages"].set_index(["election", "unit"]).sort_index().loc[[earlier]]
    shares = pd.Series((100 * rows["dem"] / (rows["dem"] + rows["rep"])).to_numpy(), rows["date"])
    panel = Panel(data, 30, only=race[0])
    eve = panel.days[earlier[0]] + pd.Timedelta(days=29)
    found = panel.frame([earlier_figures, "last_poll_miss"]).loc[race]
    final = shares.sort_index().asof(eve)
    assert found["final"] == found["from_rows"] == pytest.approx(final)
    early = shares.sort_index().asof(eve - pd.Timedelta(days=59))
    assert found["early"] == pytest.approx(early, nan_ok=True)
    miss = final - data.outcomes.loc[earlier, "actual"]
    assert found["last_poll_miss"] == pytest.approx(0 if np.isnan(miss) else miss)


def test_earlier_polls_need_a_declared_lag_and_give_no_results(data):
    with pytest.raises(bb.UserError, match="without declaring"):
        Panel(data).block(lambda campaign: campaign.earlier_poll(1))
    reads_results = bb.feature(lags=[1])(lambda campaign: campaign.earlier_table("results", 1))
    with pytest.raises(bb.UserError, match="Unknown table of polls"):
        Panel(data).block(reads_results)


def last_final_poll(campaign):
    return campaign.earlier_poll(1).fillna(50)


def movement(feature, office, scheme):
    """How far 2012's forecast moves when its results and its late polls are scrambled."""
    data = bundled(office)
    model = Regressor(Ridge(), ["poll", feature])
    before, after = (
        Backtester(Panel(tables, 30), scheme, [2012]).run(model).forecasts[["share", "lo80"]]
        for tables in (data, scramble(data, 2012, 30, later=scheme == "forward"))
    )
    return np.abs(before - after).max(axis=None)


@pytest.mark.parametrize(
    ("feature", "office", "scheme"),
    [
        (last_miss, "president", "loeo"),
        (bb.feature(lags=[1])(last_final_poll), "president", "loeo"),
        ("last_poll_miss", "president", "forward"),
        ("last_poll_miss", "senate", "loeo"),
    ],
)
def test_a_feature_of_earlier_polls_is_purged(feature, office, scheme):
    assert movement(feature, office, scheme) < 1e-9


def test_unpurged_it_would_leak_the_late_polls():
    nobody = bb.feature(lags=[1], reading=lambda campaign: np.zeros(57, bool))
    assert movement(nobody(last_final_poll), "president", "loeo") > 1e-3
