"""Hands pairs to Dask's workers, and tells a pair that ends its worker from those that only shared it."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError

from distributed import Client, KilledWorker, as_completed
from distributed.scheduler import NoWorkerError

from .pairs import Outcome, Pair, Status
from .terminal import say

# One death may be chance: a node that was lost, or a job's time limit.
_DEATHS_ALONE = 2


def run_pairs(client: Client, work: Callable[[Pair], Outcome], pairs: list[Pair]) -> Iterator[tuple[Pair, Outcome]]:
    """Yields each pair as it ends. Those that a dead worker took with it are run at the end, one at a time."""
    suspects: list[Pair] = []
    for pair, outcome in _run_together(client, work, pairs):
        if isinstance(outcome, KilledWorker):
            if not suspects:
                say("A worker died; the pairs that it held will be run again at the end, one at a time.")
            suspects.append(pair)
        else:
            yield pair, outcome
    for pair in suspects:
        yield pair, _run_alone(client, work, pair)


def _run_together(
    client: Client, work: Callable[[Pair], Outcome], pairs: list[Pair]
) -> Iterator[tuple[Pair, Outcome | KilledWorker]]:
    waiting = dict(zip(client.map(work, pairs, key="register", pure=False), pairs, strict=True))
    for future in as_completed(waiting, loop=client.loop):
        outcome: Outcome | KilledWorker
        try:
            outcome = future.result()
        except KilledWorker as death:
            outcome = death
        except (CancelledError, NoWorkerError) as error:
            raise ConnectionError("the scheduler or all of its workers were lost") from error
        except Exception as error:  # `work` reports a pair's faults itself, so this one is the cluster's.
            cure = "install the same cudafilters[cohort] for the scheduler and every worker"
            outcome = Outcome(Status.FAILED, f"The cluster could not run the pair ({error}); {cure}.")
        pair = waiting.pop(future)
        future.release()  # Dask would compute a held result again when its worker dies.
        yield pair, outcome


def _run_alone(client: Client, work: Callable[[Pair], Outcome], pair: Pair) -> Outcome:
    deaths = 0
    while deaths < _DEATHS_ALONE:
        ((_, outcome),) = _run_together(client, work, [pair])
        if not isinstance(outcome, KilledWorker):
            return outcome
        deaths += outcome.allowed_failures + 1
    return Outcome(
        Status.FAILED,
        f"A worker died each of the {deaths} times that it ran this pair alone; "
        "check that its files are sound and that they fit in memory.",
    )
