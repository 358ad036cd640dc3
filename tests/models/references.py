"""The shipped models written again, one fold at a time, with no code from `ballotbench.models`.

Each function takes the training rows, with their `actual` result and `weight`, and the states of
one election, and returns those states' forecast. They follow docs/models.md.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from support import backtester

from ballotbench.core.states import STATES
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.approval import decayed_approval
from ballotbench.features.history import shrunk_elasticity

FEATURES = [
    "poll", "polled", "poll_age", "poll_lean", "poll_lean_weeks", "national_poll",
    "national_poll_weeks", "uniform_swing", "lean", "lean_1", "lean_2", "last_national",
    "elasticity", "home", "home_change", "residence", "traits", "horizon", "price", "priced",
    "quoted_price", "generic_ballot", "incumbency", "incumbent_margin", "incumbent_party",
    "president_running", "first_term", "approval", "approval_weeks", "june_approval",
    "quarter_gdp", *ECONOMY_SERIES,
]  # fmt: skip


@cache
def feature_table(horizon):
    """Return the features and the `actual` result of the states and the nation, in every year."""
    panel = backtester("loeo", horizon).panel
    table = panel.frame(FEATURES).join(panel.data.outcomes["actual"])
    return table[table.index.isin([*STATES, "US"], level="unit")].dropna(subset="actual")


def training_rows(table, weight_by_election):
    """Return the rows of these elections, each with its election's `weight`."""
    years = table.index.get_level_values("election")
    return table.assign(weight=years.map(weight_by_election)).dropna(subset="weight")


def states_of(rows):
    return rows[rows.index.isin(STATES, level="unit")]


def nation_of(rows):
    return rows[rows.index.isin(["US"], level="unit")]


def fitted(estimator, train, features, target="actual"):
    """Return a clone of the estimator, fitted on the rows that have all the features."""
    train = train.dropna(subset=features)
    if (train["weight"] == 1).all():
        return clone(estimator).fit(train[features], train[target])
    keyword = "sample_weight"
    if hasattr(estimator, "steps"):
        keyword = f"{estimator.steps[-1][0]}__sample_weight"
    return clone(estimator).fit(train[features], train[target], **{keyword: train["weight"]})


def regressor(estimator, features, train, test, offset=None):
    if offset is None:
        return fitted(estimator, states_of(train), features).predict(test[features])
    train = states_of(train).assign(gap=train["actual"] - train[offset])
    return test[offset] + fitted(estimator, train, features, "gap").predict(test[features])


def polls_ols(train, test):
    return regressor(LinearRegression(), ["poll"], train[train["polled"] == 1], test)


def markets(train, test, with_polls):
    train, test = (
        rows.assign(probit=norm.ppf(rows["price"].clip(0.005, 0.995))) for rows in (train, test)
    )
    train = train[train["priced"] == 1]
    if with_polls:
        return regressor(LinearRegression(), ["poll", "probit"], train[train["polled"] == 1], test)
    return regressor(LinearRegression(), ["probit"], train, test)


def fundamentals(train, test):
    features = ["generic_ballot", "lean", "incumbency", "incumbent_margin"]
    train = states_of(train).dropna(subset=features)
    line = fitted(LinearRegression(), train, features)
    generic = test["generic_ballot"]
    in_range = generic.clip(train["generic_ballot"].min(), train["generic_ballot"].max())
    within = line.predict(test[features].assign(generic_ballot=in_range))
    return within + np.clip(line.coef_[0], 0, 1) * (generic - in_range)


def time_for_change(train, test):
    features = ["june_approval", "growth", "first_term"]
    train, test = (
        rows.assign(growth=rows["quarter_gdp"].clip(-10, 10)) for rows in (nation_of(train), test)
    )
    train["incumbents_lead"] = train["incumbent_party"] * (train["actual"] - 50)
    lead = fitted(LinearRegression(), train, features, "incumbents_lead").predict(test[features])
    return 50 + test["incumbent_party"] * lead + test["lean"]


def similarity_of(traits):
    """Return how alike each pair of the 51 states is, in their traits and in geography."""
    squared_gaps = ((traits[:, None] - traits) ** 2).sum(axis=2)
    return np.exp(-squared_gaps - backtester().panel.races.distance)


def blend(train, test, markets=False):
    """Fit the blend's three ridge regressions one after another."""
    elections = [rows for _, rows in states_of(train).groupby("election")]

    def ridge(designs, targets, prior, penalty):
        weights = np.repeat([rows["weight"].iloc[0] for rows in elections], len(targets[0]))
        X, y = np.vstack(designs), np.concatenate(targets)
        return prior + Ridge(penalty, fit_intercept=False).fit(X, y - X @ prior, weights).coef_

    def centred(*columns):
        design = np.column_stack(columns)
        return design - design.mean(axis=0)

    def lean_terms(rows):
        return centred(rows["lean_1"], rows["lean_1"] - rows["lean_2"], rows["home_change"])

    actual_leans = [centred(rows["actual"])[:, 0] for rows in elections]
    lean_coefs = ridge([lean_terms(rows) for rows in elections], actual_leans, [1, 0, 0], 1)

    def later_terms(rows):
        """Return one election's terms for the states, those for the nation, and its level."""
        lean = lean_terms(rows) @ lean_coefs
        polled = rows["polled"].to_numpy()
        freshness = np.exp(-rows["poll_age"].to_numpy() / 30)
        surprise = rows["poll_lean"].to_numpy() - lean - rows["lean_1"].mean()
        say = polled * (freshness + 0.2)
        common = say @ surprise / max(say.sum() + 1, 10)
        local = polled * (surprise - common)
        others = similarity_of(rows.filter(like="trait_").to_numpy()) - np.eye(len(rows))
        similar = others @ local / (others @ polled + 1)
        price_gap = np.zeros(len(rows))
        if markets:
            price_gap = (rows["quoted_price"] - norm.cdf(rows["poll"], 50, 4)).fillna(0)
        state_terms = centred(lean, local, local * (1 - freshness), similar, 10 * price_gap)

        year = rows.iloc[0]
        level = year["national_poll"] + rows["lean_1"].mean()
        say_of_fundamentals = year["incumbent_party"] * min(year["horizon"] / 120, 1)
        nation_terms = [
            common / 2,
            (level + common / 2 - 50) / 5,
            say_of_fundamentals * year["approval"] / 20,
            say_of_fundamentals * np.clip(year["gdp"] / 2.5 - 1, -3, 3),
        ]
        return state_terms, nation_terms, level

    state_terms, nation_terms, levels = zip(*map(later_terms, elections), strict=True)
    state_coefs = ridge(state_terms, actual_leans, [1, 0.5, 0, 0, 0], 10)
    misses = np.array([rows["actual"].mean() for rows in elections]) - levels
    nation_coefs = ridge(nation_terms, misses[:, None], [1, 0, 0, 0], 3)

    state_terms, nation_terms, level = later_terms(test)
    return level + nation_terms @ nation_coefs + state_terms @ state_coefs


def _elastic_net_coefs(terms, target, weight, alpha, l1_ratio, free):
    """Fit terms that are scaled to a mean square of 1. Only the `free` ones may turn negative."""
    weight = weight.to_numpy() / weight.mean()
    scale = np.sqrt(weight @ terms.to_numpy() ** 2 / len(weight))
    scale[scale < 1e-6] = np.inf
    X = terms.to_numpy() / scale * np.sqrt(weight)[:, None]
    # scikit-learn holds all signs or none, so each free term enters a second time, negated.
    is_free = terms.columns.isin(free)
    net = ElasticNet(
        alpha,
        l1_ratio=l1_ratio,
        fit_intercept=False,
        positive=True,
        precompute=True,
        tol=1e-13,
        max_iter=10**6,
    )
    net.fit(np.hstack([X, -X[:, is_free]]), target.to_numpy() * np.sqrt(weight))
    coefs, negated = np.split(net.coef_, [X.shape[1]])
    coefs[is_free] -= negated
    return coefs / scale


def _correction_of_lean(train, test, alpha, l1_ratio, positive):
    """Return what the elastic net's first two stages add to the polls' margin."""
    states = states_of(train)
    national = nation_of(train)["actual"].droplevel("unit").reindex(states.index, level="election")
    swing = states["actual"] - states["last_national"] - states["lean_1"]
    elasticity = shrunk_elasticity(swing, national - states["last_national"])
    lags = ["elasticity_1", "elasticity_2"]
    first_stage = LinearRegression().fit(states[lags], elasticity, states["weight"])
    mean_elasticity = np.average(elasticity, weights=states["weight"])

    def terms(rows):
        start, unpolled = rows["poll"] - rows["national_poll"], 1 - rows["polled"]
        expected_swing = 2 * (rows["national_poll"] - rows["last_national"])
        excess = first_stage.predict(rows[lags]) - mean_elasticity
        return (2 * rows.filter(regex="^lean$|poll_lean").sub(start, axis=0)).assign(
            trend=unpolled * 2 * (rows["lean_1"] - rows["lean_2"]),
            elasticity=unpolled * excess * expected_swing,
            home=rows["home"],
            residence=rows["residence"],
        )

    miss = 2 * (states["actual"] - national - states["poll"] + states["national_poll"])
    free = ["trend", "home", "residence"] if positive else terms(test).columns
    return terms(test) @ _elastic_net_coefs(
        terms(states), miss, states["weight"], alpha, l1_ratio, free
    )


def _correction_of_nation(train, test, alpha, l1_ratio, decay, positive):
    """Return what the elastic net's third stage adds to the polls' margin."""
    nation = nation_of(train)
    figures = [*ECONOMY_SERIES, "president_running", "first_term"]

    def fundamentals_of(rows):
        weekly = rows.filter(regex="^approval_").to_numpy()
        return rows[figures].assign(approval=decayed_approval(weekly, decay))

    past = fundamentals_of(nation)
    means = np.average(past, axis=0, weights=nation["weight"])

    def terms(rows):
        values, economy = fundamentals_of(rows), list(ECONOMY_SERIES)
        seen = past[economy].to_numpy()
        values[economy] = values[economy].to_numpy().clip(seen.min(axis=0), seen.max(axis=0))
        rivals = rows.filter(like="national_poll_w").assign(tightening=50)
        gaps = rivals.sub(rows["national_poll"], axis=0).mul(2 * rows["incumbent_party"], axis=0)
        return (values - means).join(gaps)

    miss = 2 * nation["incumbent_party"] * (nation["actual"] - nation["national_poll"])
    free = figures if positive else terms(nation).columns
    coefs = _elastic_net_coefs(terms(nation), miss, nation["weight"], 7 * alpha, l1_ratio, free)
    return test["incumbent_party"] * (terms(test) @ coefs)


def elastic_net(train, test, alpha=0.7, decay=0.01, l1_ratio=0.5, positive=True):
    """Fit the three stages. `positive` is the default sign constraints, or else none."""
    lean = _correction_of_lean(train, test, alpha, l1_ratio, positive)
    return (
        test["poll"]
        + (lean + _correction_of_nation(train, test, alpha, l1_ratio, decay, positive)) / 2
    )


def state_space(election, coefs):
    """Return the states' posterior mean on the eve, from one dense Gaussian over all the polls.

    It follows docs/state_space.md, and takes the fitted `coefs` as given.
    """
    panel = backtester().panel
    extra = ["poll_readings", "voter_weight", "fundamentals_age"]
    rows = panel.frame([*FEATURES, *extra]).loc[election].drop(index="US")
    year, voters = rows.iloc[0], rows["voter_weight"].to_numpy()
    of_state = (rows.index.str[:2].to_numpy()[:, None] == rows.index[:51].to_numpy()).astype(float)
    # A district is its state, plus its gap from the mean of that state's districts.
    siblings = (of_state @ of_state.T)[51:, 51:]
    gap = np.zeros((len(rows), len(rows)))
    gap[51:, 51:] = np.eye(len(siblings)) - siblings / siblings.sum(axis=1)
    shared = of_state @ similarity_of(rows.filter(like="trait_").to_numpy()[:51]) @ of_state.T

    def covariance(kind):
        national, alike, own = coefs[[f"{kind}/{part}" for part in ("national", "shared", "own")]]
        return national**2 + alike**2 * shared + own**2 * (of_state @ of_state.T + gap)

    def pattern(values):
        values = values.fillna(0).to_numpy()
        return of_state @ values[:51] + gap @ values - voters @ values

    known = np.exp(-np.array([year["approval_age"], year["gdp_age"], 0]) / 500)
    figures = [year["approval"] / 20, np.clip(year["gdp"] / 2.5 - 1, -2, 2), year["first_term"]]
    effects = coefs.filter(like="fundamentals/").to_numpy()
    last, offset = pattern(rows["lean_1"]), voters @ rows["lean_1"]
    mean = year["incumbent_party"] * effects @ (known * figures) + offset
    mean += coefs["lean/last"] * last + coefs["lean/home"] * pattern(rows["home_change"])
    mean += coefs["lean/trend"] * pattern(rows["lean_1"] - rows["lean_2"])
    prior = covariance("prior_sd") + effects**2 @ (1 - known**2)

    polls = []
    for column in rows.filter(regex="^reading_precision_"):
        age, lead_column = int(column.rpartition("_")[2]), column.replace("precision", "lead")
        days = age + max(age - 252, 0)
        precision, weighted = rows[column].to_numpy(), rows[lead_column].to_numpy()
        for unit in np.flatnonzero(precision):
            lead = weighted[unit] / precision[unit]
            polls.append((days, np.eye(len(rows))[unit], 1 / precision[unit], lead))
        if year[f"national_{column}"]:
            noise = 1 / year[f"national_{column}"]
            polls.append((days, voters, noise, year[f"national_{lead_column}"] * noise + offset))
    days, reads, noise, leads = map(np.array, zip(*polls, strict=True))
    between = reads @ (prior + covariance("bias_sd")) @ reads.T + np.diag(noise)
    between += np.minimum.outer(days, days) * (reads @ covariance("drift_sd") @ reads.T)
    expected = reads @ (mean - coefs["polls/understate_lean"] * last)
    shares = 50 + mean + prior @ reads.T @ np.linalg.solve(between, leads - expected)
    return pd.Series(shares, rows.index)[:51]
