"""Runs a cohort from its list to its summary."""

import argparse
import fcntl
import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cudafilters

from .arguments import check_settings, parse_arguments, settings_of
from .cluster import local_client, plan_workers, remote_client, visible_gpus
from .dispatch import run_pairs
from .pair_list import list_pairs
from .pairs import Outcome, Pair, Status
from .records import earlier_outcome, holds_other_registration, is_reachable, withdraw
from .summary import SHEET, TABLE, write_summary
from .table import read_table
from .terminal import say, show_progress
from .worker import register_pair

DONE, FAILED, BAD_INPUT, DOUBTFUL = range(4)
_UNFINISHED = Outcome(Status.UNFINISHED, "The run ended before this pair did; run the command again.")
_TAKEN = Outcome(Status.FAILED, "Its folder holds another command's result, which is kept; --force replaces it.")


def main(words: list[str] | None = None) -> int:
    """Returns the exit status."""
    # A batch system ends a job with SIGTERM.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(parse_arguments(words))
    except cudafilters.InputError as error:
        say(str(error))
        return BAD_INPUT
    except cudafilters.Error as error:
        say(str(error))
    except OSError as error:
        say(f"The summary could not be written ({error}); check that the disk has room, and run the command again.")
    except KeyboardInterrupt:
        say("Interrupted; run the command again to go on.")
    finally:
        signal.signal(signal.SIGTERM, previous)
    return FAILED


def _run(options: argparse.Namespace) -> int:
    table = read_table(options.pairs, options.encoding)
    settings = settings_of(options)
    pairs = list_pairs(table, options.pairs, options.output, settings)
    is_local = options.scheduler is None
    gpus = visible_gpus() if is_local and options.backend.lower() != "host" else []
    # This process keeps off the GPUs, but can tell at once that there is none.
    check_settings(settings, options.backend if is_local and not gpus else "host")
    if table.ignored:
        say(f"These columns are not used: {', '.join(table.ignored)}.")

    with _claim(options.output):
        outcomes = {pair.line: (not options.force and earlier_outcome(pair)) or _UNFINISHED for pair in pairs}
        run: dict[str, float] = {}
        try:
            for pair in pairs:
                if outcomes[pair.line] is _UNFINISHED and not options.force and holds_other_registration(pair.folder):
                    outcomes[pair.line] = _TAKEN
                    say(f"{pair.name}: {_TAKEN.message}")
            if waiting := [pair for pair in pairs if outcomes[pair.line] is _UNFINISHED]:
                for pair, outcome, seconds in _register(waiting, gpus, options):
                    outcomes[pair.line], run["seconds"] = outcome, seconds
                    if outcome.status is Status.FAILED and is_reachable(pair):
                        _withdraw(pair)
        finally:
            for pair in pairs:  # An interrupt may come between a worker's last write and its answer.
                if outcomes[pair.line] is _UNFINISHED and not options.force:
                    outcomes[pair.line] = earlier_outcome(pair) or _UNFINISHED
            write_summary([(pair, outcomes[pair.line]) for pair in pairs], run, options.output)
    return _conclude(list(outcomes.values()), run.get("seconds"), options.output)


@contextmanager
def _claim(output: Path) -> Iterator[None]:
    """Creates the folder, and keeps a second run out of it."""
    try:
        output.mkdir(parents=True, exist_ok=True)
        lock = (output / ".lock").open("a")
    except OSError as error:
        raise cudafilters.InputError(
            f"The output folder '{output}' cannot be written ({error.strerror}); choose another -o."
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise cudafilters.InputError(
                f"Another run is writing to '{output}'; wait for it, or choose another -o."
            ) from error
        except OSError:
            pass  # Some clusters' file systems have no locks.
        yield


def _register(pairs: list[Pair], gpus: list[str], options: argparse.Namespace) -> Iterator[tuple[Pair, Outcome, float]]:
    """Yields each pair as it ends, with the seconds since the cluster was ready."""
    if options.scheduler is None:
        cluster = local_client(plan_workers(gpus, len(pairs), options.workers, options.threads))
    else:
        cluster = remote_client(options.scheduler)
    counts: Counter[Status] = Counter()
    try:
        with cluster as client:
            began = time.perf_counter()
            for pair, outcome in run_pairs(client, partial(register_pair, backend=options.backend), pairs):
                yield pair, outcome, time.perf_counter() - began
                if outcome.status is Status.FAILED:
                    say(f"{pair.name}: {outcome.message}")
                counts[outcome.status] += 1
                show_progress(f"{counts.total()} of {len(pairs)} pairs: {_tally(counts)}")
    except (OSError, RuntimeError) as error:
        raise cudafilters.Error(f"The cluster failed ({error}); run the command again to go on.") from error
    show_progress("")


def _withdraw(pair: Pair) -> None:
    try:
        withdraw(pair)
    except (OSError, RuntimeError) as error:
        say(f"The earlier result in '{pair.folder}' could not be removed ({error}); delete it, since it is outdated.")


def _tally(counts: Counter[Status]) -> str:
    return ", ".join(f"{counts[status]} {status.value}" for status in Status if counts[status])


def _conclude(outcomes: list[Outcome], seconds: float | None, output: Path) -> int:
    counts = Counter(outcome.status for outcome in outcomes)
    skipped = sum(outcome.skipped for outcome in outcomes)
    registered = sum(outcome.has_results for outcome in outcomes) - skipped
    sentences = [f"{_tally(counts)}."]
    if skipped:
        sentences.append(f"Kept {skipped} from an earlier run.")
    if registered and seconds:
        sentences.append(f"Registered {registered} in {seconds:.1f} s, {60 * registered / seconds:.0f} a minute.")
    print(*sentences, f"See {TABLE} and {SHEET} in '{output}'.")
    if counts[Status.FAILED]:
        return FAILED
    return DOUBTFUL if counts[Status.DOUBTFUL] else DONE
