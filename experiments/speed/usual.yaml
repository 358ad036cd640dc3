features: ??? # the CSV that sweeps.py prepares
model: elastic_net
alpha: 0.7
l1_ratio: 0.5
decay: 0.01
precompute: false
