# A Bayesian ridge regression that gives its own uncertainty.
# A regressor with return_std is scored on its own standard deviations.
_target_: ballotbench.models.Regressor
features: [poll, uniform_swing, home_change]
offset: null
estimator:
  _target_: sklearn.linear_model.BayesianRidge
train:
  decay: 0.3 # it learns one sd for all eras, so near elections count most, as in blend
