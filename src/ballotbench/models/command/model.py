"""The model that hands each fold to a program."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.core.shell import command_line
from ballotbench.features.campaign import Feature
from ballotbench.models.base import Model
from ballotbench.models.command.files import CommandFiles, find_folder, read_files
from ballotbench.models.command.process import find_program, last_lines, run_program
from ballotbench.models.prediction import Prediction, check_prediction

SEED_VARIABLE = "BALLOTBENCH_SEED"
_RESERVED_COLUMNS = ("election", "unit", "share", "weight", "sd", "df", "win_prob", "call", "draw")


class Command(Model):
    """A model in any language. For each forecast it runs `COMMAND TRAIN TEST OUT`, with no shell.

    The three are paths of CSV files. TRAIN has `election`, `unit`, the features, `share` and
    `weight`. TEST has one election's rows, without the last two. The program writes its forecast
    to OUT, in any layout that `score` reads. Each call runs in a new folder, which holds copies of
    the files that `command` and `files` name.

    Args:
        command: The program and its arguments, such as `["Rscript", "fit.R"]`.
        features: The columns that it gets. An election that lacks one is left out.
        optional: Further columns, which are blank in an election that lacks them.
        files: Other files that the script sources or reads, as paths, folders or globs.
        env: Environment variables for it, by which its parameters can be swept and tuned.
        folder: Where relative paths start. By default it is the current folder or, if the script
            is not there, the one that has it among the folders of the user's modules.
        units: `all` the states and districts, or the `nation` alone.
        random_state: The value of `BALLOTBENCH_SEED`. By default it is the run's seed.
    """

    fits_in_predict = True
    runs_user_program = True
    """This gives it the leak checks of a user's code, and keeps its results out of any cache."""
    _kept_files: tuple[list[Any], CommandFiles] | None = None
    """What `keep_files` read, after the settings for which it did so."""

    def __init__(
        self,
        command: Sequence[Any],
        features: Sequence[str | Feature] = ("poll", "lean"),
        optional: Sequence[str | Feature] = (),
        files: Sequence[str | Path] = (),
        env: Mapping[str, Any] | None = None,
        folder: str | Path | None = None,
        units: str = "all",
        random_state: int | None = None,
    ) -> None:
        self.command = command
        self.features = features
        self.optional = optional
        self.files = files
        self.env = env
        self.folder = folder
        self.units = units
        self.random_state = random_state

    def check(self) -> None:
        """Refuse settings of the wrong kind, and a missing script or file."""
        if not self.command:
            raise UserError(
                "model=command needs a program to run, as in 'model.command=[Rscript,fit.R]'."
            )
        _check_list("command", self.command, "[Rscript,fit.R]", str | os.PathLike | int | float)
        _check_list("features", self.features, "[poll,lean]", object)
        _check_list("optional", self.optional, "[price]", object)
        _check_list("files", self.files, "[helpers.R]", str | os.PathLike)
        if not self.features:
            raise UserError("model.features is empty. Give a list, such as [poll,lean].")
        if not isinstance(self.env, Mapping | None):
            raise UserError(f"model.env is {self.env!r}. Set a variable, as in +model.env.DEPTH=2.")
        self.read_files()

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Only store the training rows, since the program fits and forecasts in one call."""
        reserved = [name for name in X.columns if name in _RESERVED_COLUMNS]
        if reserved:
            raise UserError(
                f"A feature is named {reserved[0]}, which means something else in a command's "
                "files. Rename it."
            )
        self.training_ = X.assign(share=y, weight=1.0 if sample_weight is None else sample_weight)
        return self

    def predict(self, X: pd.DataFrame) -> Prediction:
        """Run the program on the training rows and on `X`, and return the forecast that it wrote.

        If it fails, its folder is kept, and the error says where.
        """
        if X.index.get_level_values("election").nunique() != 1:
            raise UserError("A command forecasts one election at a time. Give the rows of one.")
        files = self.read_files()
        words = [files.path_by_word.get(word, word) for word in self._words]
        is_users_program = self._words[0] in files.path_by_word
        if not is_users_program:
            words[0] = find_program(words[0], files.folder)

        call_folder = Path(tempfile.mkdtemp(prefix="ballotbench-")).resolve()
        try:
            working_folder = files.copy_into(call_folder / "code")
            if is_users_program:
                words[0] = str(working_folder / words[0])
            prediction = self._call(words, X, call_folder, working_folder)
        except UserError:
            raise
        except BaseException:  # After Ctrl-C or a full disk, nobody wants to look at the files.
            shutil.rmtree(call_folder, ignore_errors=True)
            raise
        shutil.rmtree(call_folder, ignore_errors=True)
        return prediction

    def _call(
        self, words: list[str], X: pd.DataFrame, call_folder: Path, working_folder: Path
    ) -> Prediction:
        """Write the inputs, run the program, and read its forecast."""
        # The readers are slow to import, and most commands that load the models never need them.
        from ballotbench.models.command.output import read_output

        train, test, out = (call_folder / name for name in ("train.csv", "test.csv", "out.csv"))
        self.training_.to_csv(train, lineterminator="\n")
        X.to_csv(test, lineterminator="\n")
        words = [*words, str(train), str(test), str(out)]
        log = call_folder / "output.txt"

        def failure(problem: str) -> UserError:
            return UserError(self._describe_failure(problem, X, words, working_folder, log))

        try:
            status = run_program(words, working_folder, self._variables, log)
        except OSError as error:
            raise failure(f"It could not be started: {error.strerror}.") from None
        if status != 0:
            ending = f"exited with status {status}" if status > 0 else f"got signal {-status}"
            raise failure(
                f"It {ending}. If it missed a file of yours, list that in model.files: it runs in "
                "a new folder."
            )
        if not out.is_file():
            raise failure("It wrote no forecast. Write one to OUT, the last of its arguments.")
        try:
            prediction = read_output(out, X, self.races)
            check_prediction(prediction, X, type(self).__name__)
        except UserError as error:
            raise failure(f"Its forecast cannot be used. {error}") from None
        return prediction

    def _describe_failure(
        self, problem: str, X: pd.DataFrame, words: list[str], working_folder: Path, log: Path
    ) -> str:
        """Say which fold failed and why, what the program printed last, and how to repeat it."""
        election = X.index.get_level_values("election")[0]
        trained_on = self.training_.index.get_level_values("election").unique().tolist()
        lines = [
            f"{command_line(self._words)} failed in the fold that forecasts {election} from "
            f"{self.races.span(trained_on)}. {problem}"
        ]
        output = last_lines(log)
        if output:
            lines += ["Its last lines of output:", *(f"  {line}" for line in output)]
        variables = command_line(f"{name}={value}" for name, value in self._variables.items())
        lines += [
            f"Its input files and all its output are kept in {log.parent}",
            f"To repeat the call, set {variables} and run:",
            f"  {command_line(['cd', str(working_folder)])}",
            f"  {command_line(words)}",
        ]
        return "\n".join(lines)

    @property
    def _words(self) -> list[str]:
        return [str(word) for word in self.command]

    @property
    def _variables(self) -> dict[str, str]:
        """The environment variables that the program gets, beside those of this process."""
        values = {SEED_VARIABLE: self.random_state or 0, **(self.env or {})}
        return {str(name): str(value) for name, value in values.items() if value is not None}

    def read_files(self) -> CommandFiles:
        """Return the command's scripts and `files`: as they are now, unless a copy was kept."""
        if self._kept_files is not None and self._kept_files[0] == self._file_settings:
            return self._kept_files[1]
        if self.folder is None:
            folder = find_folder(self._words)
        else:
            folder = Path(self.folder).expanduser().resolve()
        return read_files(self._words, [str(pattern) for pattern in self.files], folder)

    def keep_files(self) -> None:
        """Use the files as they are now from here on, whatever is edited during a long sweep."""
        self._kept_files = (self._file_settings, self.read_files())

    @property
    def _file_settings(self) -> list[Any]:
        return [self._words, list(self.files), self.folder]

    def __sklearn_clone__(self) -> Self:
        model = super().__sklearn_clone__()
        model._kept_files = self._kept_files
        return model

    def __getstate__(self) -> dict[str, Any]:
        """Put the files into a pickle, since a worker on another machine does not have them."""
        return {**super().__getstate__(), "_kept_files": (self._file_settings, self.read_files())}

    # Without these two, a copy would be made as a pickle is, and miss a later edit to the script.
    def __copy__(self) -> Self:
        model = object.__new__(type(self))
        model.__dict__.update(vars(self))
        return model

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        model = object.__new__(type(self))
        model.__dict__.update(deepcopy(vars(self), memo))
        return model


def _check_list(name: str, value: Any, example: str, kind_of_item: Any) -> None:
    is_list = isinstance(value, list | tuple)
    if not is_list or not all(isinstance(item, kind_of_item) for item in value):
        raise UserError(f"model.{name} is {value!r}. Give a list, such as {example}.")
