"""The usual harness: Hydra's basic sweeper, scikit-learn refitted per fold, fluent MLflow.

It fits the elastic net, least squares or a ridge on the same features and nested folds as
ballotbench. It is spared some of ballotbench's work: its features come ready-made, its errors are
one normal, and it logs no metrics by election.
"""

import warnings
from pathlib import Path

import hydra
import mlflow
import numpy as np
import pandas as pd
from hydra.core.hydra_config import HydraConfig
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge

ECONOMY = ["gdp", "jobs", "income", "consumption", "prices", "unemployment", "sentiment", "stocks"]
SCORED = range(1972, 2025, 4)


def elastic_net(config, alpha, X, y, wanted, free):
    """Forecast `wanted`, with each term scaled by its root mean square and no intercept.

    scikit-learn has one sign constraint for all columns, so the last `free` enter with both signs.
    """
    scale = np.sqrt(np.mean(X**2, axis=0))
    scale[scale < 1e-6] = np.inf
    X, wanted = (np.hstack([rows / scale, -(rows / scale)[:, -free:]]) for rows in (X, wanted))
    net = ElasticNet(
        alpha,
        l1_ratio=config.l1_ratio,
        positive=True,
        fit_intercept=False,
        precompute=config.precompute,
    )
    return net.fit(X, y).predict(wanted)


class Arrays:
    """The features as arrays, made once for each config and sliced for each fold."""

    lags_read = 0

    def __init__(self, rows):
        self.nation, self.states = rows[rows["unit"] == "US"], rows[rows["unit"] != "US"]
        self.years = self.nation["election"].to_numpy()
        self.state_years = self.states["election"].to_numpy()
        self.units, self.actual = self.states["unit"].to_numpy(), self.states["actual"].to_numpy()

    def visible(self, hidden):
        purged = [year + 4 * lag for year in hidden for lag in range(self.lags_read + 1)]
        return ~np.isin(self.state_years, purged)

    def error(self, config, target, hidden):
        return self.forecast(config, target, hidden) - self.actual[self.state_years == target]


class LeastSquares(Arrays):
    def __init__(self, rows, config):
        super().__init__(rows)
        self.X, self.polled = self.states[["poll"]].to_numpy(), self.states["polled"].to_numpy() > 0

    def forecast(self, config, target, hidden):
        train = self.visible(hidden) & self.polled
        weights = np.exp(-config.decay * np.abs(self.state_years[train] - target) / 4)
        fitted = LinearRegression().fit(self.X[train], self.actual[train], weights)
        return fitted.predict(self.X[self.state_years == target]).clip(0, 100)


class RidgeOnPolls(Arrays):
    lags_read = 2

    def __init__(self, rows, config):
        super().__init__(rows)
        self.X = self.states[["poll", "uniform_swing", "home_change"]].to_numpy()

    def forecast(self, config, target, hidden):
        train = self.visible(hidden)
        fitted = Ridge(config.alpha).fit(self.X[train], self.actual[train])
        return fitted.predict(self.X[self.state_years == target]).clip(0, 100)


class Net(Arrays):
    lags_read = 3

    def __init__(self, rows, config):
        super().__init__(rows)
        nation, states, decay = self.nation, self.states, config.decay
        self.party = nation["incumbent_party"].to_numpy()
        weights = nation.filter(like="approval_n").to_numpy() * np.exp(-decay * 7 * np.arange(53))
        approval = (nation.filter(like="approval_w").to_numpy() * weights).sum(1) / weights.sum(1)
        polls = self.party[:, None] * 2 * (nation.filter(like="national_poll").to_numpy() - 50)
        self.lead, rest = polls[:, 0], nation[["president_running", "first_term", *ECONOMY]]
        gaps = polls[:, 1:] - polls[:, :1]
        self.national = np.column_stack([gaps, -self.lead, approval, rest])
        self.national_miss = self.party * 2 * (nation["actual"].to_numpy() - 50) - self.lead

        result = nation.set_index("election")["actual"][self.state_years].to_numpy()
        swing = result - states["last_national"].to_numpy()
        own = self.actual - (states["last_national"] + states["lean_1"]).to_numpy()
        self.elasticity = np.clip((own * swing + 6.25) / (swing**2 + 6.25), -1, 3)
        self.lags = states[["elasticity_1", "elasticity_2"]].to_numpy()
        self.poll, unpolled = states["poll"].to_numpy(), 1 - states["polled"]
        start = 2 * (states["poll"] - states["national_poll"]).to_numpy()
        rivals = 2 * states.filter(regex="^lean$|poll_lean").to_numpy() - start[:, None]
        trend = unpolled * 2 * (states["lean_1"] - states["lean_2"])
        self.terms = np.column_stack([rivals, trend, states[["home", "residence"]]])
        self.swing = (unpolled * 2 * (states["national_poll"] - states["last_national"])).to_numpy()
        self.lean_miss = 2 * (self.actual - result) - start

    def forecast(self, config, target, hidden):
        train = self.visible(hidden)
        test, seen = self.state_years == target, ~np.isin(self.years, hidden)
        first = LinearRegression().fit(self.lags[train], self.elasticity[train])
        excess = first.predict(self.lags) - self.elasticity[train].mean()
        terms = np.column_stack([excess * self.swing, self.terms])
        lean = elastic_net(
            config, config.alpha, terms[train], self.lean_miss[train], terms[test], 3
        )
        terms = self.national.copy()
        terms[:, -11:] -= terms[seen, -11:].mean(0)
        history, row = terms[seen], terms[self.years == target]
        row[:, -8:] = row[:, -8:].clip(history[:, -8:].min(0), history[:, -8:].max(0))
        margin = elastic_net(config, 7 * config.alpha, history, self.national_miss[seen], row, 10)
        shift = self.party[self.years == target] * margin + lean
        return np.clip(self.poll[test] + shift / 2, 0, 100)


MODELS = {"elastic_net": Net, "polls_ols": LeastSquares, "sklearn": RidgeOnPolls}


@hydra.main(".", "usual", version_base="1.3")
def main(config):
    warnings.simplefilter("ignore", ConvergenceWarning)
    data, folds = MODELS[config.model](pd.read_csv(config.features), config), []
    for year in SCORED:
        inner = [other for other in data.years if not 0 <= other - year <= 4 * data.lags_read]
        residuals = np.concatenate([data.error(config, other, [year, other]) for other in inner])
        test = data.state_years == year
        fold = {"election": year, "unit": data.units[test], "actual": data.actual[test]}
        fold["share"], fold["sd"] = (
            data.forecast(config, year, [year]),
            np.sqrt(np.mean(residuals**2)),
        )
        folds.append(pd.DataFrame(fold))
    table = pd.concat(folds)
    error, won = table["share"] - table["actual"], table["actual"] > 50
    chance = norm.sf(50, table["share"], table["sd"])
    fitted = np.concatenate([data.error(config, year, []) for year in SCORED])
    path = Path(HydraConfig.get().runtime.output_dir, "forecasts.csv")
    table.to_csv(path, index=False)
    with mlflow.start_run():
        mlflow.log_params(dict(config))
        mlflow.log_metrics(
            {
                "rmse": np.sqrt(np.mean(error**2)),
                "in_sample_rmse": np.sqrt(np.mean(fitted**2)),
                "mae": error.abs().mean(),
                "bias": error.mean(),
                "brier": np.mean((chance - won) ** 2),
                "accuracy": np.mean((chance > 0.5) == won),
                "coverage_80": np.mean(error.abs() < norm.ppf(0.9) * table["sd"]),
                "coverage_95": np.mean(error.abs() < norm.ppf(0.975) * table["sd"]),
            }
        )
        mlflow.log_artifact(path)


if __name__ == "__main__":
    main()
