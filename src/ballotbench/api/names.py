"""What `import ballotbench` offers."""

from ballotbench.api.forecasting import backtest, check_model, follow_campaign, forecast_election
from ballotbench.api.ranking import by_horizon, compare, published, rank, to_latex, write_report
from ballotbench.api.scoring import joint_scores, score, simulate
from ballotbench.backtesting.error_model import Uncertainty
from ballotbench.backtesting.result import Backtest
from ballotbench.core.errors import UserError
from ballotbench.core.forecast import Forecast
from ballotbench.core.races import Races
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import Campaign, feature
from ballotbench.models import Model
from ballotbench.models.prediction import Prediction
from ballotbench.readers.folder import load_data
from ballotbench.scoring.metrics import Metric

__all__ = [
    "Averaging",
    "Backtest",
    "Campaign",
    "Dataset",
    "Forecast",
    "Metric",
    "Model",
    "Prediction",
    "Races",
    "Uncertainty",
    "UserError",
    "backtest",
    "by_horizon",
    "check_model",
    "compare",
    "feature",
    "follow_campaign",
    "forecast_election",
    "joint_scores",
    "load_data",
    "published",
    "rank",
    "score",
    "simulate",
    "to_latex",
    "write_report",
]  # fmt: skip
