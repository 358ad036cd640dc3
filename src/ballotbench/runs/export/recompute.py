"""The process in which `verify` computes runs again, so that no cache or import can reach them.

Its arguments are a copy of the export and a folder for the results. Standard input has the folder
of each run to compute. These runs must have the same working folder and import folders.
"""

import sys
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import yaml

from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.core.lifetime import end_with_parent
from ballotbench.core.threads import one_thread
from ballotbench.data.dataset import bundled
from ballotbench.offices import SHIPPED_OFFICES, register_office
from ballotbench.runs.configs.composer import Config
from ballotbench.runs.export.manifest import CONFIG, HOW_TO_EXECUTE, ExportedRun, Manifest
from ballotbench.runs.export.results import result_files
from ballotbench.runs.process import collect_garbage_rarely
from ballotbench.runs.store.archive import ARCHIVE, unpack
from ballotbench.runs.sweep.jobs import JobMaker

ERROR_FILE = "error.txt"
FINISHED = "ballotbench has finished a run."
"""The line that is printed after each run, among whatever the user's code prints."""


def main(export: Path, results: Path, run_folders: list[str]) -> None:
    """Write each run's results, or else the reason why it could not be computed."""
    runs = [run for run in Manifest.read(export).runs if run.folder in run_folders]
    # The exported modules go first, in case the originals are installed on this machine.
    sys.path[:0] = [str(export / folder) for folder in runs[0].import_folders]
    job_maker = JobMaker()
    for run in runs:
        try:
            with one_thread():
                files = _compute(run, export, job_maker)
        except UserError as error:
            files = {ERROR_FILE: str(error).encode()}
        except Exception as error:  # An edited file can fail in any way, and other runs go on.
            files = {ERROR_FILE: f"{type(error).__name__}: {error}".encode()}
        write_files(results / run.folder, files)
        print(f"\n{FINISHED}", flush=True)


def _compute(run: ExportedRun, export: Path, job_maker: JobMaker) -> dict[str, bytes]:
    """Backtest a run's config, or score a recorded file again, and return its files of results."""
    if run.model is None:
        races = bundled(run.office).races if run.office in SHIPPED_OFFICES else None
        backtest, _ = unpack((export / run.folder / ARCHIVE).read_bytes(), races)
        return result_files(backtest, seed=0)
    if run.own_office:
        office = resolve_name(run.own_office["variable"])
        if "data_folder" in run.own_office:
            office = replace(office, data_folder=export / run.own_office["data_folder"])
        register_office(office)
    values = yaml.safe_load((export / run.folder / CONFIG).read_bytes())
    job = job_maker.make(Config(values | HOW_TO_EXECUTE, run.model, run.name, overrides=[]))
    return result_files(job.backtest(), values["seed"])


if __name__ == "__main__":
    collect_garbage_rarely()
    end_with_parent()
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.stdin.read().splitlines())
