# @package _global_
# One model through the campaign, for the report's chart of error by horizon.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      horizon: 1,7,14,30,60,90,120,180
