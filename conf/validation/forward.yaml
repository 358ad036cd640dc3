# @package _global_
# Train on earlier elections only, as a live forecaster must.
validation: forward
