"""The Bayesian model: a prior from lean and fundamentals, and polls as noisy readings.

A *lead* is a Democratic share less 50. Every covariance has three *components*: one that is
national, one that similar states share, and each unit's own.
"""
