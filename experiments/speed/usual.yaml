features: ??? # the CSV that sweeps.py prepares
alpha: 0.7
l1_ratio: 0.5
decay: 0.01
precompute: false
