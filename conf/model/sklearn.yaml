# A regression from scikit-learn.
# Any scikit-learn regressor or pipeline, on named features.
_target_: ballotbench.models.Regressor
features: [poll, uniform_swing, home_change]
offset: null # a feature; the regressor then learns the result's distance from it
estimator:
  _target_: sklearn.linear_model.Ridge
  alpha: 1.0
