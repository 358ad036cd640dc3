# Override any key on the command line: python run.py model=polls_ols horizon=30
defaults:
  - _self_
  - model: elastic_net
  - validation: loeo
  - uncertainty: auto
  - experiment: null
  - override hydra/sweeper: ballotbench
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

office: president # or senate, governor or house
horizon: 1 # days before the election; a forecast sees nothing dated later
elections: null # those to score; null is every one since polls began that the model can forecast
without: [] # features or groups to hold constant, as in [lean] or [economy]: see docs/ablation.md
name: null # the run's name; null is the model and its overrides
seed: 0
resume: true # false computes again whatever is stored
jobs: auto # local processes, for a sweep's configs or one run's slow fits
cluster: null # or the address of a Dask scheduler

# Every trained model has these, beside its own parameters.
model:
  train:
    window: null # only this many elections, the nearest in time
    since: null # none before this year
    decay: null # weigh each by exp(-decay x elections apart)
    only: null # incumbency: only those alike in whether the president is running
  tune: {} # a grid searched inside each fold: 'model.tune.alpha=[0.1,1]'
  tune_by: null # rmse, brier or crps; null is the first that the model supports
  pretrained_through: null # if it brings a fitted estimator, the last election that this has seen

data:
  dir: null # a folder of your own tables
  bundled: true # false uses that folder alone
  fetched_polls: false # average the polls of 2004-2024 from `ballotbench data fetch polls`

# How individual polls are averaged: see docs/polls.md.
polls:
  one_question: true
  decay: 0.01
  sample_size: true
  grade: 0.0
  cap: 0.0
  house_effects: true
  likely_voters: true
  trend: true
  bounce: 2.0
  partisan: true

hydra:
  help:
    app_name: ballotbench
    header: Backtest a model. Add -m to sweep over comma-separated values.
