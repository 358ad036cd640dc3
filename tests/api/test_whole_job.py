import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ballotbench as bb
from ballotbench.models import LastElection, PollAverage


def test_a_forecast_of_ones_own_ranks_beside_backtests_and_reaches_the_report(tmp_path):
    polls = bb.backtest(PollAverage(), elections=[2020, 2024])
    table = polls.forecasts[["election", "unit", "share"]]
    entries = {"mine": bb.Forecast(table.assign(share=table["share"] - 1)), "polls": polls}
    board = bb.rank(entries).set_index("name")
    assert board["rank"].to_dict() == {"mine": 1, "polls": 2}
    assert board.loc["mine", "bias"] == pytest.approx(polls.metrics["bias"] - 1)
    assert bb.compare(entries).a_score == pytest.approx(board.loc["mine", "rmse"])
    bb.write_report(entries, tmp_path / "page.html")
    assert "mine" in (tmp_path / "page.html").read_text()


def test_backtests_of_different_horizons_are_not_ranked_together():
    runs = {f"{h} days": bb.backtest(PollAverage(), horizon=h, elections=[2024]) for h in (1, 30)}
    with pytest.raises(bb.UserError, match="30 days has another"):
        bb.rank(runs)


def test_ones_own_results_replace_the_certified_ones():
    forecast = pd.DataFrame({"state": ["PA"], "dem_share": [51.0]})
    count = pd.DataFrame({"state": ["PA"], "dem": [480], "rep": [520]})
    assert bb.score(forecast, election=2024, results=count).scores["bias"] == pytest.approx(3)


def test_the_next_election_is_forecast_from_the_last():
    outlook = bb.forecast_election(LastElection(), as_of="2028-11-06")
    assert outlook.table.loc["PA", "share"] == bb.load_data().outcomes.loc[(2024, "PA"), "actual"]
    assert outlook.summary["election"] == 2028


def test_a_backtest_uses_one_thread_of_linear_algebra_and_gives_the_others_back():
    def threads():
        return max(one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas")

    class Counting(bb.models.PollAverage):
        def coefficients(self):
            return {"threads": threads()}

    with threadpool_limits(2, "blas"):
        result = bb.backtest(Counting(), elections=[2024])
        assert (result.coefficients.loc[2024, "threads"], threads()) == (1, 2)
