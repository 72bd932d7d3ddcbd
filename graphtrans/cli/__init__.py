"""The command line. Commands import the library inside their bodies, so that help is instant."""

import errno
import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from graphtrans import __version__
from graphtrans.cli import campaign, jobs, serve, store
from graphtrans.cli.console import ProgressBars, tell
from graphtrans.cli.flags import Commands
from graphtrans.core import progress
from graphtrans.core.errors import GraphtransError

app = typer.Typer(cls=Commands, no_args_is_help=True, pretty_exceptions_enable=False)
for _commands in (jobs, store, campaign, serve):
    app.add_typer(_commands.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"graphtrans {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Label the rest of a graph from a few labelled nodes, and certify how wrong that can be."""


@contextmanager
def tidy_when_terminated() -> Iterator[None]:
    """Unwind on SIGTERM or SIGHUP, and exit with 128 and its number. A second one kills."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt

    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    in_main = threading.current_thread() is threading.main_thread()
    # Under nohup SIGHUP is ignored, and must stay so.
    taken = [number for number in known if in_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler()
    loggers = [logging.getLogger(package) for package in ("graphtrans", "graphtrans_solvers")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


def main() -> None:
    """Run the command line. Bad input exits with 2 and one message; Ctrl-C exits with 130."""
    # Imports and readers make millions of objects that stay, so searching them often is wasted.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that is not UTF-8 lacks ρ and many names; a finished job must not die of that.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with (
            _logging_to_stderr(),
            tidy_when_terminated(),
            progress.reporting(ProgressBars() if sys.stderr.isatty() else None),
        ):
            app(prog_name="graphtrans")
    except GraphtransError as error:
        tell(f"error: {error}")
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        tell("error: a disk is full.\nFree some space for the output, and in TMPDIR.")
        sys.exit(2)
