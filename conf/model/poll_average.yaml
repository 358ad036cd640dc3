# The latest poll figure, unadjusted: the baseline of every skill score.
_target_: ballotbench.models.PollAverage
train: null
tune: null
