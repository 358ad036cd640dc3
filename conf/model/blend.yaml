# The polls, blended with past results and the fundamentals by three small regressions.
# Each flag is one ingredient; experiments/blend shows what it adds.
_target_: ballotbench.models.Blend
trend: true # how the state's lean moved last time
home: true # the change in the nominees' home states
staleness: true # old state polls count for less
similar_states: true # a state's polls inform the states that are like it
markets: false # how far a price departs from the polls; it adds nothing to the RMSE
state_level: true # state polls inform the national level
tightening: true # a large national lead shrinks
fundamentals: true # approval and growth
train:
  decay: 0.3
