"""Election tables: polls, results and nominees, and the races that their rows are of."""
