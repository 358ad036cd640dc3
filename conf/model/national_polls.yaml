# The national vote alone, regressed on the national poll figure.
_target_: ballotbench.models.Regressor
units: nation
features: [national_poll]
offset: null
estimator:
  _target_: sklearn.linear_model.LinearRegression
