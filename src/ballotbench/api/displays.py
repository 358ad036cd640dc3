"""Giving each result that is a DataFrame its display. The code that draws loads on first use."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.api.frames import with_display
from ballotbench.core.display import Display
from ballotbench.leaderboard.board import Board
from ballotbench.leaderboard.grouped_board import GroupedBoard
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.leaderboard.offices_board import OfficesBoard


def shown_as_boards(table: pd.DataFrame, boards: Sequence[Board], swing: bool) -> pd.DataFrame:
    """Return the table of `rank`, which a notebook is to show as these leaderboards."""

    def display() -> Display:
        from ballotbench.render.notebook.boards import BoardDisplay

        return BoardDisplay(boards, swing)

    return with_display(table, display)


def shown_as_groups(table: pd.DataFrame, grouped: GroupedBoard, swing: bool) -> pd.DataFrame:
    """Return the table of `rank` with `by`, with its display."""

    def display() -> Display:
        from ballotbench.render.notebook.boards import GroupsDisplay

        return GroupsDisplay(grouped, swing)

    return with_display(table, display)


def shown_as_offices(table: pd.DataFrame, board: OfficesBoard, swing: bool) -> pd.DataFrame:
    """Return the table of `rank` across offices, with its display."""

    def display() -> Display:
        from ballotbench.render.notebook.boards import OfficesDisplay

        return OfficesDisplay(board, swing)

    return with_display(table, display)


def shown_as_horizons(table: pd.DataFrame, horizons: Horizons, swing: bool) -> pd.DataFrame:
    """Return the table of `by_horizon`, with its display."""

    def display() -> Display:
        from ballotbench.render.notebook.boards import HorizonsDisplay

        return HorizonsDisplay(horizons, swing)

    return with_display(table, display)


def shown_as_ablation(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """Return the table of `ablate`, with its display. `model` is the model in words."""

    def display() -> Display:
        from ballotbench.render.notebook.boards import AblationDisplay

        return AblationDisplay(table, model)

    return with_display(table, display)
