# The settings of `ballotbench forecast` and `ballotbench campaign`.
defaults:
  - config
  - _self_
  - override model: blend
  - override validation: forward

election: null # null is the first election without results
as_of: null # the forecast date; null is that of the latest input
draws: 100000 # simulations of the Electoral College
