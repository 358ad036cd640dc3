from dataclasses import replace

import pytest
from browsing import BROWSERS, Reader
from pages import MARKUP, run_command, shifted

from ballotbench.forecasts.forecast import Forecast
from ballotbench.runs.store.record import make_record, published_record
from ballotbench.runs.store.store import Store


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request, tmp_path_factory):
    reader = Reader(request.param, tmp_path_factory.mktemp("downloads"))
    yield reader
    reader.driver.quit()


@pytest.fixture
def reader(browser):
    """The test fails if a page requests anything else, or writes to the console."""
    browser.faults.clear()
    yield browser
    assert browser.faults == []


@pytest.fixture(scope="session")
def backtest(data):
    from ballotbench.backtesting.backtester import Backtester
    from ballotbench.features.panel import Panel
    from ballotbench.models import PollsOLS

    return Backtester(Panel(data), elections=[2016, 2020, 2024]).run(PollsOLS())


@pytest.fixture(scope="session")
def store(backtest, tmp_path_factory):
    store = Store(f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db")

    def save(name, run, **params):
        params |= {
            "model": (model := name.split()[0]),
            "model._target_": "ballotbench.models.PollsOLS",
        }
        store.save(make_record(name, run, {}, name, {"model": model}, params))

    save("polls_ols", backtest)
    save("polls_ols horizon=30", replace(backtest, horizon=30))
    save("polls_ols validation=forward", replace(backtest, validation="forward"))
    for a, b in [(4, 1), (4, 2), (10, 1), (10, 2)]:
        off = backtest.forecasts.assign(share=backtest.forecasts["actual"] + a + b)
        off = Forecast(off, races=backtest.forecast.races, check=False)
        save(f"off a={a} b={b}", replace(backtest, forecast=off), a=a, b=b)
    store.save(published_record(MARKUP, shifted(backtest, 1, 2020), 1))
    store.save(published_record("Pundit", backtest.forecast.of_elections(2020, 2024), 1))
    return store


@pytest.fixture(scope="session")
def report(store, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", store.uri)
        path = tmp_path_factory.mktemp("page") / "report.html"
        run_command("report", "-o", path, "--model", f"polls_ols,off,{MARKUP}")
    return path
