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
    """Refuse a method of the user's, such as `fit`, that a backtest would silently never call.

    That happens to a method that is set on one instance, since each fold uses a clone, and to one
    that overrides an ensemble's, since a backtest fits the members directly.
    """
    name = type(model).__name__
    set_on_instance = [method for method in _METHODS if method in vars(model)]
    if set_on_instance:
        method = set_on_instance[0]
        raise UserError(
            f"{method} was assigned to this one {name}, and each fold's copy of the model "
            f"would lose it. Define {method} in a subclass."
        )
    if not isinstance(model, Combination):
        return
    overridden_methods = overridden(model, Combination, _METHODS)
    if overridden_methods:
        method = overridden_methods[0]
        raise UserError(
            f"{name} has its own {method}, which a backtest cannot use: it fits and asks each "
            f"member itself. Move {method} to the members, or override weigh to set their "
            "weights."
        )
