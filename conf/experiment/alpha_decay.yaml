# @package _global_
# The elastic net's penalty against its weighting of approval polls.
defaults:
  - override /model: elastic_net
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.alpha: 0.01,0.03,0.1,0.3,1,3,10
      model.decay: 0.001,0.003,0.01,0.03,0.1
