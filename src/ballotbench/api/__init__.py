"""The whole job, with no Hydra and no MLflow. The commands call the same functions."""
