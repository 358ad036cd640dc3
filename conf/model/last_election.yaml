# Each unit repeats its last share.
_target_: ballotbench.models.LastElection
train: null
tune: null
