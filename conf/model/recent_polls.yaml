# polls_ols, trained on the three nearest elections.
defaults: [polls_ols, _self_]
train:
  window: 3
