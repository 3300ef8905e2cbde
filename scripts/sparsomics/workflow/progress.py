"""A Snakemake logger that shows one progress display in place of the account of each job."""

import logging

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

# In their order. The display names the earliest that has a job running.
_STAGES = {
    "prepare": "Reading the cohort",
    "sparse_pls": "Tuning and fitting",
    "sparse_pca": "Tuning and fitting",
    "validate_shard": "Validating",
    "validate": "Validating",
    "collect_tables": "Writing the tables",
    "draw_report": "Drawing the report",
    "battery_size": "Running the battery",
}
_WHOLE_RUN_SECONDS = 1e7


class LogHandler(LogHandlerBase):
    """Snakemake's other commands, such as --delete-all-output, start no run and keep their messages."""

    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.display = Progress(
            TextColumn("{task.description:20}"),
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("gone,"),
            TimeRemainingColumn(compact=True),
            TextColumn("left"),
            console=Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True),
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=_WHOLE_RUN_SECONDS,
        )
        self._task = self.display.add_task("Starting")
        self._started, self._stage = False, -1
        self._running: dict[int, logging.LogRecord] = {}
        self._failed: dict[int, str] = {}
        self._held: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self._started, self._held = True, []
                self.display.start()
            case LogEvent.JOB_INFO if fields["rule_name"] in _STAGES:
                self._running[fields["jobid"]] = record
                self._show_stage()
            case LogEvent.JOB_FINISHED:
                self._running.pop(fields["job_id"], None)
                self._failed.pop(fields["job_id"], None)  # a retry has succeeded
                self._show_stage()
            case LogEvent.JOB_ERROR:
                started = vars(self._running.pop(fields["jobid"], record))
                words = started["rule_msg"] or fields["rule_name"]
                self._failed[fields["jobid"]] = f"{words} failed. Its log is {', '.join(fields['log'])}"
            case LogEvent.PROGRESS if self._stage != 0:  # until the cohort is read, the jobs are not known
                self.display.update(self._task, completed=fields["done"], total=fields["total"])
            case None if record.levelno == logging.WARNING:
                self.display.console.print(record.getMessage())
            case None | LogEvent.ERROR if record.levelno >= logging.ERROR or not self._started:
                self._held.append(record.getMessage())

    def close(self) -> None:
        """A failed job has left its own message, so Snakemake's account of it is not needed."""
        if self.display.live.is_started:
            self.display.live.stop()
        for line in self._failed.values() or self._held:
            self.display.console.print(line)
        self._failed, self._held = {}, []
        super().close()

    def _show_stage(self) -> None:
        words = list(_STAGES.values())
        running = (words.index(_STAGES[vars(job)["rule_name"]]) for job in self._running.values())
        if (stage := min(running, default=-1)) > self._stage:
            self._stage = stage
            self.display.update(self._task, description=words[stage])
            if not self.display.console.is_terminal:
                self.display.console.print(words[stage])
