# The settings of `ballotbench forecast` and `ballotbench campaign`.
defaults:
  - config
  - _self_
  - override model: state_space
  - override validation: forward

election: null # null is the first election without results
as_of: null # the forecast date; null is that of your latest input, or today
approval: null # the president's net approval on that date, such as -10
growth: null # of real GDP, in per cent a year
generic_ballot: null # the Democrats' lead in it on that date, such as 3.5
vice_president: null # dem or rep, supposed to break a tie in the Senate
draws: 100000 # simulations of the whole election
