"""A campaign followed week by week, and its page."""

from functools import cached_property
from pathlib import Path

from ballotbench.core.display import Display, Displayable
from ballotbench.core.threads import one_blas_thread
from ballotbench.live.weekly import WeeklyForecasts


class Tracker(WeeklyForecasts, Displayable):
    """What `track_campaign` returns. Read `weeks`, `races`, `polls` and `what_moved`.

    `help(ballotbench.live.weekly.WeeklyForecasts)` describes the tables.
    """

    @cached_property
    @one_blas_thread()
    def what_moved(self) -> list[str]:
        """Sentences on what moved in the last seven days, and why."""
        if self.change is None:
            return ["There is no forecast of a week before to compare with."]
        return self.change.sentences

    def _display(self) -> Display:
        from ballotbench.render.notebook.tracks import TrackDisplay

        return TrackDisplay(self, self.what_moved)

    def write_page(
        self, path: str | Path, title: str | None = None, *, model_name: str | None = None
    ) -> None:
        """Write one self-contained HTML page, with the chance, the seats and every race over time.

        Args:
            path: The HTML file.
            title: By default such as "The 2028 presidential forecast".
            model_name: What the credits call the model. By default the name of its class.
        """
        from ballotbench.render.pages.tracker_page import write_tracker_page

        model_name = model_name or type(self.forecaster.model).__name__
        write_tracker_page(self, self.what_moved, Path(path), title, model_name)
