"""The Bayesian model: a prior from lean and fundamentals, and polls as noisy readings."""
