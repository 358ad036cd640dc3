# The model's own uncertainty if it gives one, and else that of correlated.
defaults: [correlated, _self_]
kind: auto
