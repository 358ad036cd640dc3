"""The Bayesian model: a prior from lean and fundamentals, and polls as noisy readings.

A *lead* is a Democratic share less 50. Every covariance has three *components*: one that is
national, one that similar states share, and each unit's own.

The work is divided by what it depends on, so that folds and sweeps repeat little of it. An
`Election` depends only on its features, and a `PastElection` on those and its results, and both are
cached by those very numbers. A fit (`estimation`) then adds up a few small matrices for each past
election, and a forecast (`gaussian`) filters one election's polls and updates its prior.
"""
