from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from ballotbench.backtesting.backtester import Backtester
from ballotbench.features.panel import Panel
from ballotbench.leaderboard.entry import Entry
from ballotbench.models import ElasticNet
from ballotbench.render.pages.files import write_images
from ballotbench.render.pages.overview import overview
from ballotbench.render.pages.penalty import MOST_ALPHAS, MOST_TERMS


def entry(result, alpha, coefficients, model="net", **others):
    params = {f"model.{name}": str(value) for name, value in {"alpha": alpha, **others}.items()}
    facts = {"validation": "loeo", "model": model, "params": params}
    return Entry.of(f"{model} {params}", result.forecast, None, pd.DataFrame(coefficients), **facts)


def paths(entries):
    table = overview(entries).tables["coefficient_paths"]
    return table.pivot(index="term", columns="alpha", values="value")


def test_the_longest_sweep_gives_medians_with_weeks_summed_and_unmoved_terms_left_out(backtest):
    def learnt(alpha):
        weeks = {"poll_w1": [1 / alpha, 0, 0], "poll_w2": [0, 1 / alpha, 0]}
        return {"home": np.array([-9, -2, -1]) / alpha, "fixed": [3] * 3, "idle": [0] * 3, **weeks}

    entries = [entry(backtest, alpha, learnt(alpha), decay=1) for alpha in (10, 2, 0.5)]
    entries += [entry(backtest, alpha, {"other": [alpha]}, decay=2) for alpha in (2, 7)]
    assert paths(entries).T.to_dict() == {
        "home": {0.5: -4, 2: -1, 10: -0.2},
        "poll_weeks": {0.5: 2, 2: 0.5, 10: 0.1},
    }


def test_a_long_sweep_is_thinned_and_keeps_its_ends_and_its_lasting_terms(backtest):
    def learnt(alpha):
        return {f"term {n}": [max(n - alpha, 0)] for n in range(1, 61)}

    shown = paths([entry(backtest, alpha, learnt(alpha)) for alpha in range(50)])
    assert shown.shape == (MOST_TERMS, MOST_ALPHAS)
    assert shown.columns[[0, -1]].tolist() == [0, 49] and "term 60" in shown.index


def test_a_run_that_cannot_be_read_and_a_model_without_coefficients_are_passed_over(backtest):
    entries = [entry(backtest, alpha, {"home": [alpha]}) for alpha in (1, 2, 3)]
    entries[1] = replace(entries[1], problem=lambda: "Its files are gone.")
    entries += [entry(backtest, alpha, {}, model="trees") for alpha in range(5)]
    assert paths(entries).columns.tolist() == [1, 3]


@pytest.mark.parametrize("alphas", [[1], [1, None], ["[1, 2]", "[3, 4]"]])
def test_without_a_sweep_of_alpha_the_page_says_how_to_make_one(backtest, alphas):
    entries = [entry(backtest, alpha, {"home": [n]}) for n, alpha in enumerate(alphas)]
    caption = overview(entries).captions["coefficient_paths"]
    assert not caption.chart and "model.alpha=" in caption.title


def test_the_chart_shows_the_elastic_net_on_its_way_to_the_polls(data, tmp_path):
    tester = Backtester(Panel(data), elections=[2020, 2024])
    results = {alpha: tester.run(ElasticNet(alpha)) for alpha in (0.1, 1000)}
    view = overview(
        [entry(result, alpha, result.coefficients) for alpha, result in results.items()]
    )
    assert view.captions["coefficient_paths"].title.endswith("and 2 at 1000")
    (path,) = write_images(view, "", tmp_path, "svg")
    texts = list(ElementTree.parse(path).getroot().itertext())
    assert {"lean/poll", f"{results[0.1].coefficients['lean/lean_1'].median():.3f}"} <= set(texts)
    assert texts.count("1.000") == 2
