# Least squares of the result on the poll figure.
_target_: ballotbench.models.PollsOLS
days: 1 # average the figure over this many days; 30 is an "October average"
