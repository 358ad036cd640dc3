# Abramowitz's national model of June approval, growth and incumbency, plus partisan lean.
_target_: ballotbench.models.TimeForChange
max_growth: 10.0 # per cent a year; a quarter such as 2020's is held to this
