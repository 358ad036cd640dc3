# @package _global_
# Every model, for a first leaderboard.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: glob(*)
