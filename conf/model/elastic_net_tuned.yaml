# elastic_net, with alpha and decay chosen inside each fold.
defaults: [elastic_net, _self_]
tune:
  alpha: [0.1, 0.3, 1.0, 3.0]
  decay: [0.003, 0.03]
