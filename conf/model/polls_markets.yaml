# Least squares of the result on the poll figure and the market price.
_target_: ballotbench.models.PollsMarkets
price: probit # or raw, or cubic
