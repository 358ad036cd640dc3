# polls_ols, trained on the elections that are alike in whether the president is running.
defaults: [polls_ols, _self_]
train:
  only: incumbency
