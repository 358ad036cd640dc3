"""Do the 80% and 95% intervals cover what they claim? Prints a Markdown table."""

from ballotbench import backtest
from ballotbench.runs.configs.build import build_model
from ballotbench.runs.configs.composer import Composer
from ballotbench.scoring.summary import summarise

SETTINGS = {
    "Eve": ("loeo", 1, 1972),
    "Eve, 2000-2024": ("loeo", 1, 2000),
    "Eve, forward": ("forward", 1, 1972),
    "30 days": ("loeo", 30, 1972),
    "90 days": ("loeo", 90, 1972),
}

configs = Composer().expand(["model=glob(*)"], sweep=True).configs
configs = [config for config in configs if config.model not in ("classifier", "national_polls")]
rows = {config.model: [] for config in configs}
for validation, horizon, since in SETTINGS.values():
    for config in configs:
        run = backtest(build_model(config.values["model"]), validation=validation, horizon=horizon)
        scores = summarise(run.scores[run.scores["election"] >= since])
        rows[config.model].append(f"{scores['coverage_80']:.2f} / {scores['coverage_95']:.2f}")

print(f"| Model | {' | '.join(SETTINGS)} |\n|{'---|' * (len(SETTINGS) + 1)}")
for name, cells in rows.items():
    print(f"| `{name}` | {' | '.join(cells)} |")
