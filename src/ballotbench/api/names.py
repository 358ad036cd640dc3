"""What `import ballotbench` offers."""

from ballotbench.api.ablation import ablate
from ballotbench.api.comparing import compare
from ballotbench.api.data_check import check_data
from ballotbench.api.explaining import explain
from ballotbench.api.feature_tables import feature_table
from ballotbench.api.forecasting import (
    backtest,
    check_model,
    follow_campaign,
    forecast_election,
    track_campaign,
)
from ballotbench.api.latex import to_latex
from ballotbench.api.publishers import published
from ballotbench.api.ranking import by_horizon, rank
from ballotbench.api.reporting import write_report
from ballotbench.api.reproducing import export, verify
from ballotbench.api.scoring import joint_scores, score, simulate
from ballotbench.backtesting.result import Backtest
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import Campaign, feature
from ballotbench.forecasts.forecast import Forecast
from ballotbench.models import Model
from ballotbench.models.prediction import Prediction
from ballotbench.offices import register_office
from ballotbench.offices.office import Office, Words
from ballotbench.offices.races import Races
from ballotbench.readers.folder import load_data
from ballotbench.scoring.metrics import Metric
from ballotbench.uncertainty.settings import Uncertainty

__all__ = [
    "Averaging",
    "Backtest",
    "Campaign",
    "Dataset",
    "Forecast",
    "Metric",
    "Model",
    "Office",
    "Prediction",
    "Races",
    "Uncertainty",
    "UserError",
    "Words",
    "ablate",
    "backtest",
    "by_horizon",
    "check_data",
    "check_model",
    "compare",
    "explain",
    "export",
    "feature",
    "feature_table",
    "follow_campaign",
    "forecast_election",
    "joint_scores",
    "load_data",
    "published",
    "rank",
    "register_office",
    "score",
    "simulate",
    "to_latex",
    "track_campaign",
    "verify",
    "write_report",
]  # fmt: skip
