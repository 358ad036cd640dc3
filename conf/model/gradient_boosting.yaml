# Boosted trees that correct the poll figure.
_target_: ballotbench.models.Regressor
features: [poll, poll_age, lean, poll_lean, home_change]
offset: poll
estimator:
  _target_: sklearn.ensemble.GradientBoostingRegressor
  n_estimators: 25
  learning_rate: 0.1
  max_depth: 2
  min_samples_leaf: 20
