# A Bayesian model that weighs every poll by its size and age, starting from the fundamentals.
# It has its own joint distribution: see docs/state_space.md.
_target_: ballotbench.models.StateSpace
fundamentals: true # approval, growth and incumbency move the prior from 50
fitted: true # false keeps every size at its stated value
drift: 1.0 # a factor on how far opinion moves in a day
df: 10.0 # the degrees of freedom of the Student-t
ratings: false # true reads experts' ratings of Senate, House and governor races, after `data fetch`
train:
  decay: 0.7
