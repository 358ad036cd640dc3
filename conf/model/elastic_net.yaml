# Penalised regressions that correct the polls with past results, approval and the economy.
# Three stages: elasticity, each state's lean, and the national margin. A huge alpha gives the polls.
_target_: ballotbench.models.ElasticNet
alpha: 0.7 # the penalty's strength, which glmnet calls lambda
l1_ratio: 0.5 # the penalty's mix, which glmnet calls alpha: 1 is the lasso, 0 is ridge
decay: 0.01 # an approval poll's weight is exp(-decay x its age in days)
polls: true # false: fundamentals alone
fixed_effects: false # a term for each state
positive: [lean, poll_lean, poll_lean_weeks, elasticity, national_poll_weeks, tightening, approval]
unpenalised: []
lean: {alpha: null, l1_ratio: null} # overrides for one stage
national: {alpha: null, l1_ratio: null} # with polls, a null alpha is 7 times the one above
