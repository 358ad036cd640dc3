# A national error, an error shared by similar states and a unit's own, with Student-t tails.
kind: correlated
df: 10.0 # degrees of freedom
memory: 1.5 # a residual's weight is exp(-elections apart / memory)
voters: eligible # what weighs the states in the national share; or last, the last election's votes
