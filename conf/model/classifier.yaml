# A classifier from scikit-learn, which says only who is likely to win.
# Any scikit-learn classifier or pipeline. It gives win probabilities and no shares.
_target_: ballotbench.models.Classifier
features: [poll, uniform_swing, home_change]
estimator:
  _target_: sklearn.linear_model.LogisticRegression
  solver: newton-cholesky
  C: 1.0
