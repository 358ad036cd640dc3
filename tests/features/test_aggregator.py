from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from ballotbench.core.errors import UserError
from ballotbench.features.aggregator import Averaging, average_polls

EVE = pd.Timestamp("2028-11-06")
DAYS = [EVE - pd.Timedelta(days=days) for days in (90, 60, 30, 0)]
PLAIN = Averaging(**{field.name: type(field.default)() for field in fields(Averaging)})
EVERYTHING = Averaging(
    grade=0.5, cap=1, house_effects=True, likely_voters=True, trend=True, bounce=2
)
CONVENTIONS = pd.DataFrame(
    {"party": ["D", "R"], "date": pd.to_datetime(["2028-08-31", "2028-07-27"])}
)
TRUTH = {"US": 51.0, "OH": 46.0, "PA": 50.0, "CA": 63.0, "TX": 45.0}
HOUSES = {"A": -3.0, "B": -1.0, "C": 0.0, "D": 1.5, "E": 2.5}


def polls(dem, ago=0, unit="OH", **columns):
    frame = pd.DataFrame({"dem": np.asarray(dem, float), "unit": unit, "ago": ago, **columns})
    frame = frame.assign(rep=100 - frame["dem"], date=EVE - pd.to_timedelta(frame["ago"], "D"))
    return frame.drop(columns="ago")


def synthetic(count=1500, seed=0):
    """Polls of a still race, with sampling error and planted house effects."""
    rng = np.random.default_rng(seed)
    unit, pollster = rng.choice(list(TRUTH), count), rng.choice(list(HOUSES), count)
    share = pd.Series(unit).map(TRUTH) + pd.Series(pollster).map(HOUSES)
    frame = polls(
        rng.binomial(1000, share / 100) / 10,
        rng.integers(0, 150, count),
        unit,
        pollster=pollster,
        sample_size=1000,
        population=rng.choice(["lv", "rv", "a", None], count),
        grade=rng.choice([1, 2, 3, np.nan], count),
    )
    return frame.assign(end_date=frame["date"] - pd.to_timedelta(rng.integers(0, 5, count), "D"))


def on_eve(frame, settings=PLAIN, conventions=None, **changes):
    averages = average_polls(frame, [EVE], replace(settings, **changes), conventions)
    return averages.set_index("unit")["dem"]


def test_a_single_poll_is_its_own_two_party_average_once_known():
    poll = polls([48], ago=40).assign(rep=32, end_date=EVE - pd.Timedelta(days=43))
    averages = average_polls(poll, DAYS, Averaging())
    assert list(averages) == ["unit", "date", "dem", "rep", "age"]
    assert averages["date"].tolist() == DAYS[2:]
    assert averages[["dem", "rep", "age"]].to_numpy() == pytest.approx(
        np.array([[60, 40, 13], [60, 40, 43]])
    )


def test_no_known_polls_give_an_empty_table():
    assert average_polls(polls([]), DAYS, Averaging()).empty
    assert average_polls(polls([50]), DAYS[:1], Averaging()).empty


def test_five_bare_polls_average_between_their_mean_and_the_latest():
    average = on_eve(polls([46, 47, 48, 49, 50], ago=[40, 30, 20, 10, 0]), Averaging())["OH"]
    assert 48.2 < average < 50


def test_by_default_the_larger_sample_counts_for_more():
    assert on_eve(polls([40, 60], sample_size=[200, 2000]), Averaging())["OH"] > 52


def test_weights_are_the_product_of_recency_precision_and_grade():
    frame = polls([40, 50, 60], ago=[0, 10, 20], sample_size=[400, 2500, None], grade=[3, None, 2])
    weights = np.exp([1.5, -1 + 0.5, -2 + 1]) / (2500 / np.array([400, 2500, 600]) + 2.25)
    average = on_eve(frame, decay=0.1, sample_size=True, grade=0.5)["OH"]
    assert average == pytest.approx(np.average([40, 50, 60], weights=weights))


def test_very_old_polls_still_give_an_average():
    assert on_eve(polls([44, 46], ago=3000), EVERYTHING, decay=1)["OH"] == pytest.approx(45)


def test_a_poll_counts_once_and_by_its_likely_voters():
    frame = polls(
        [40, 42, 70, 51], pollster=[*"AAAB"], population=["LV", "Likely voters", "rv", "rv"]
    )
    assert on_eve(frame, one_question=True)["OH"] == pytest.approx(46)
    assert on_eve(frame)["OH"] == pytest.approx(50.75)


def test_a_capped_pollster_counts_for_no_more_polls_than_the_cap():
    frame = polls([60] * 20 + [45], pollster=["A"] * 20 + ["B"])
    assert on_eve(frame, cap=2)["OH"] == pytest.approx(55)


def test_polls_with_no_pollster_are_not_taken_for_one_firm():
    frame = polls([60, 60, 60, 40], pollster=[None, None, None, "B"])
    assert on_eve(frame, cap=1, one_question=True)["OH"] == pytest.approx(55)


@pytest.mark.parametrize("seed", range(3))
def test_planted_house_effects_are_recovered(seed):
    # A state with one poll of 50-50 shows exactly what is taken off that pollster.
    states = ["AL", "AK", "AZ", "AR", "CO"]
    probes = polls([50] * 5, unit=states, pollster=list(HOUSES))
    averages = on_eve(pd.concat([synthetic(10_000, seed), probes]), Averaging(), house_effects=True)
    assert (50 - averages[states]).tolist() == pytest.approx(list(HOUSES.values()), abs=0.3)
    assert averages[list(TRUTH)].tolist() == pytest.approx(list(TRUTH.values()), abs=0.8)


def test_a_planted_likely_voter_gap_is_taken_off_other_polls():
    frame = pd.concat(
        [
            polls([50, 52] * 200, unit="US", population=["lv", "rv"] * 200),
            polls([47], population="rv"),
        ]
    )
    assert on_eve(frame, likely_voters=True)["OH"] == pytest.approx(45, abs=0.2)
    assert on_eve(frame)["OH"] == pytest.approx(47)


def test_a_stale_state_moves_with_the_nation():
    ago = np.repeat(np.arange(100), 5)
    frame = pd.concat([polls(np.where(ago < 40, 54, 50), ago, "US"), polls([45], ago=80)])
    assert on_eve(frame, trend=True)["OH"] == pytest.approx(49, abs=0.3)
    assert on_eve(frame)["OH"] == pytest.approx(45)


def test_a_bounce_is_taken_off_polls_after_the_convention_and_fades():
    convention = pd.DataFrame({"party": ["D"], "date": [EVE - pd.Timedelta(days=14)]})
    frame = polls([50] * 3, ago=[15, 14, 0], unit=["AL", "OH", "PA"])
    averages = on_eve(frame, conventions=convention, bounce=2)
    assert averages.tolist() == pytest.approx([50, 48, 50 - 2 / np.e])


def test_polls_released_later_change_nothing_at_all():
    frame = synthetic()
    late = synthetic(300, seed=1).assign(date=EVE, pollster="0 new", unit="AK")
    for day in DAYS[:-1]:
        pd.testing.assert_frame_equal(
            average_polls(pd.concat([late, frame]), [day], EVERYTHING, CONVENTIONS),
            average_polls(frame[frame["date"] <= day], [day], EVERYTHING, CONVENTIONS),
            check_exact=True,
        )


def test_the_order_of_rows_changes_nothing_at_all():
    frame = synthetic()
    pd.testing.assert_frame_equal(
        average_polls(frame.sample(frac=1, random_state=0), DAYS, EVERYTHING, CONVENTIONS),
        average_polls(frame, DAYS, EVERYTHING, CONVENTIONS),
        check_exact=True,
    )


def test_swapping_the_parties_mirrors_the_averages():
    frame, swap = synthetic(), {"dem": "rep", "rep": "dem"}
    averages = average_polls(frame, DAYS, EVERYTHING, CONVENTIONS)
    swapped = CONVENTIONS.assign(party=["R", "D"])
    mirrored = average_polls(frame.rename(columns=swap), DAYS, EVERYTHING, swapped)
    assert mirrored["rep"].to_numpy() == pytest.approx(averages["dem"].to_numpy(), abs=1e-12)


def test_a_poll_with_no_shares_is_refused():
    with pytest.raises(UserError, match="OH poll of 2028-11-06"):
        on_eve(polls([0]).assign(rep=0))


@pytest.mark.parametrize("name", [field.name for field in fields(Averaging)])
@pytest.mark.parametrize("value", [-1, "high", float("nan")])
def test_a_bad_setting_is_refused_by_its_config_key(name, value):
    with pytest.raises(UserError, match=f"polls.{name} is"):
        Averaging(**{name: value})
