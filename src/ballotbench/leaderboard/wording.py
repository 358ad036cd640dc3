"""The words in which a leaderboard speaks of each metric."""

from typing import NamedTuple

from ballotbench.scoring.metrics import Metric


class MetricWords(NamedTuple):
    """A metric's name in a sentence, its column's title, and what it measures."""

    name: str
    title: str
    meaning: str = ""


_WORDS = {
    "rmse": MetricWords("RMSE", "RMSE", "the typical miss, in points of vote share"),
    "mae": MetricWords("MAE", "MAE", "the mean miss, in points of vote share"),
    "bias": MetricWords("bias", "bias", "the mean of forecast minus result: + is too Democratic"),
    "brier": MetricWords("Brier score", "Brier\nscore", "the squared error of the win chances"),
    "log_loss": MetricWords("log loss", "log\nloss", "the surprise at who won: less is better"),
    "crps": MetricWords("CRPS", "CRPS", "the miss of the whole distribution, in points"),
    "coverage_80": MetricWords(
        "80% coverage", "in 80%\nrange", "the fraction of results inside the 80% interval"
    ),
    "coverage_95": MetricWords(
        "95% coverage", "in 95%\nrange", "the fraction of results inside the 95% interval"
    ),
    "accuracy": MetricWords("accuracy", "called\nright", "the fraction of winners called right"),
    "pattern_rmse": MetricWords(
        "pattern RMSE", "pattern\nRMSE", "the typical miss apart from each year's shared miss"
    ),
    "in_sample_rmse": MetricWords(
        "in-sample RMSE", "in-sample\nRMSE", "the typical miss on the training elections"
    ),
}


def words_for(metric_name: str) -> MetricWords:
    """Return the words for a metric. A user's metric goes by its own name."""
    return _WORDS.get(metric_name, MetricWords(metric_name, metric_name))


def ranking_criterion(metric: Metric) -> str:
    """Return what a ranking by this metric goes by, such as "RMSE" or "size of bias"."""
    return metric.description.replace(metric.name, words_for(metric.name).name)
