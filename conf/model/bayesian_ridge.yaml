# A regressor with return_std is scored on its own standard deviations.
_target_: ballotbench.models.Regressor
features: [poll, uniform_swing, home_change]
offset: null
estimator:
  _target_: sklearn.linear_model.BayesianRidge
