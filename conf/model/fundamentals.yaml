# Least squares on presidential lean, the generic ballot, incumbency and the incumbent's last margin.
_target_: ballotbench.models.Fundamentals
incumbent_margin: true
