"""The README.md of an export."""

from collections.abc import Mapping, Sequence

from ballotbench.core.text import cell, listed, printable
from ballotbench.runs.export.manifest import ExportedRun, Manifest
from ballotbench.runs.export.verification import fetch_groups
from ballotbench.sources.catalog import fetch_command

_SCORES_SHOWN = ("rmse", "brier", "crps", "n")
_TEMPLATE = """\
# Election forecasts, and how to compute them again

This folder was written by ballotbench, which backtests and scores forecasts of US elections.
Errors are in points of the Democratic share of the two-party vote.

{table}

## Verify them

**This runs the code in this folder**, so do it only if you trust the sender. In this folder, with
Python {python}:

```sh
python{python} -m venv .venv
.venv/bin/python -m pip install -r requirements.txt
{fetch}.venv/bin/ballotbench verify .
```

On Windows, write `py -{python}` for `python{python}`, and `.venv\\Scripts\\` for `.venv/bin/`.
ballotbench comes from `wheels/`. Do not install it by name: it is not on PyPI.

`verify` checks every file against its hash, fits every model again, and compares the forecasts and
scores with the saved ones. It lists what differs, and then exits with the code 1.
{remarks}
## What is here

| Path | Holds |
|---|---|
| `runs/*/config.yaml` | Every setting of the run |
| `runs/*/forecasts.csv`, `scores.csv` | Each race's forecast and result; the scores by election |
| `runs/*/`, other files | Any scores of whole maps, coefficients and draws |
| `files/` | The author's own code and data, if the runs use any |
| `wheels/` | ballotbench, with its models, its data and their credits. A wheel is a zip file |
| `requirements.txt` | The exact version of every library |
| `manifest.json` | Each file's SHA-256 hash, and the versions that first computed each run |
{publishers_files}"""


def readme(
    manifest: Manifest, scores: Sequence[Mapping[str, float]], programs: Sequence[str]
) -> bytes:
    """Return the README, given each run's `scores` and the other `programs` that the runs call."""
    header = ["Run", "Office", *_SCORES_SHOWN, "Folder"]
    rows = [header, ["---"] * len(header)]
    rows += [_row(run, of_run) for run, of_run in zip(manifest.runs, scores, strict=True)]

    remarks = []
    if programs:
        remarks.append(
            f"Install {listed([_as_code(name) for name in programs])} first, with the packages "
            "that the scripts in `files/` load. `requirements.txt` covers only Python."
        )
    if any(run.model is None for run in manifest.runs):
        remarks.append(
            "A recorded file is a forecast that was made elsewhere. It is scored again, but no "
            "model here computes it, and nothing here shows that it was made before the election."
        )
    fetch = ""
    if manifest.publishers_files:
        fetch = f".venv/bin/{fetch_command(*fetch_groups(manifest))}\n"
    return _TEMPLATE.format(
        table="\n".join(f"| {' | '.join(row)} |" for row in rows),
        python=manifest.libraries["python"].rpartition(".")[0],
        fetch=fetch,
        remarks="".join(f"\n{remark}\n" for remark in remarks),
        publishers_files=_publishers_section(manifest),
    ).encode()


def _row(run: ExportedRun, scores: Mapping[str, float]) -> list[str]:
    name = _as_code(run.name) + (" (a recorded file)" if run.model is None else "")
    figures = [cell(score, scores[score]) for score in _SCORES_SHOWN]
    return [name, _as_code(run.office), *figures, _as_code(run.folder)]


def _as_code(text: str) -> str:
    """Return a user's text as Markdown's inline code, in which it cannot become a link or a tag."""
    one_line = " ".join(printable(text).split())
    return "`" + one_line.replace("`", "'").replace("|", "\\|") + "`"


def _publishers_section(manifest: Manifest) -> str:
    if not manifest.publishers_files:
        return ""
    lines = [
        "",
        "## Publishers' files",
        "",
        "The runs also need these files, which may not be passed on. `data fetch` downloads them.",
        "",
        "| File | SHA-256 |",
        "|---|---|",
        *(f"| [{file.name}]({file.url}) | `{file.sha256}` |" for file in manifest.publishers_files),
    ]
    return "\n".join(lines) + "\n"
