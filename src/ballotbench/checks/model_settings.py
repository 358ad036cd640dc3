"""Refuse a model that is set up wrongly, before any work starts."""

from ballotbench.backtesting.model_parts import parts_of
from ballotbench.core.errors import UserError, check_choice, check_number
from ballotbench.models.base import Combination, Model, Training, overridden

_METHODS = ("fit", "predict", "coefficients", "training_rows")


def check_model_settings(model: Model) -> None:
    """Raise a `UserError` that names the first mistake in the model's class or its parameters."""
    name = type(model).__name__
    if isinstance(model, type):
        raise UserError(f"{model.__name__} is a class. Make a model of it: {model.__name__}().")
    if not isinstance(model, Model):
        raise UserError(
            f"{name} is not a ballotbench.Model. Subclass that, "
            "or wrap a scikit-learn regressor in ballotbench.models.Regressor."
        )
    if not isinstance(model, Combination):
        check_choice("model.units", model.units, ["all", "nation"])
    if not model.trained and model.train != Training():
        raise UserError(f"{name} is not trained, so model.train does not apply.")
    try:
        model.get_params()
    except AttributeError as error:
        raise UserError(
            f"{name} must store each parameter under its own name: "
            f"write self.{error.name} = {error.name} in __init__."
        ) from None
    model.check()
    for part in parts_of(model):
        _refuse_ignored_methods(part)
        if part.pretrained_through is not None:
            year = part.pretrained_through
            check_number("model.pretrained_through", year, 1788, 2200, whole=True)


def _refuse_ignored_methods(model: Model) -> None:
    """Refuse a method of the user's that the harness would never call."""
    name = type(model).__name__
    assigned = [method for method in _METHODS if method in vars(model)]
    if assigned:
        raise UserError(
            f"{assigned[0]} was assigned to this one {name}, and each fold's copy of the model "
            f"would lose it. Define {assigned[0]} in a subclass."
        )
    changed = overridden(model, Combination, _METHODS) if isinstance(model, Combination) else []
    if changed:
        raise UserError(
            f"{name} has its own {changed[0]}, which a backtest cannot use: it fits and asks each "
            f"member itself. Move {changed[0]} to the members, or override weigh to set their "
            "weights."
        )
