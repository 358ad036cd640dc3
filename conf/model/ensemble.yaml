# The mean of several models' forecasts.
# Its members may be any model configs.
_target_: ballotbench.models.Ensemble
models: [poll_average, elastic_net, time_for_change]
weights: equal # or fitted, by a validation inside each fold
