# The national poll plus each unit's partisan lean.
_target_: ballotbench.models.UniformSwing
train: null
tune: null
