# Least squares of the result on the market price.
_target_: ballotbench.models.MarketsOnly
price: probit # or raw, or cubic
