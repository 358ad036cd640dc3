"""The next election: its forecast, what-ifs, and a campaign week by week."""
