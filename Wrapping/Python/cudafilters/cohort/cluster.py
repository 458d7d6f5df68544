"""Starts Dask on this machine, or connects to a cluster that runs already."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, Security, SpecCluster, Worker
from distributed.node import ServerNode
from distributed.utils import silence_logging_cmgr

import cudafilters

from .terminal import say

_LOOPBACK = "127.0.0.1"
_FEWEST_THREADS = 3  # One each to read, register and save.
_MOST_THREADS = 16  # Each holds a pair in memory.
_LOCAL_SETTINGS = {
    # Dask would try a pair that ends its worker again among other pairs.
    "distributed.scheduler.allowed-failures": 0,
    "distributed.scheduler.no-workers-timeout": "2 minutes",
    "distributed.deploy.lost-worker-timeout": "2 minutes",
    # The web servers listen for an instant before they are closed.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # Dask's value makes glibc map every image's memory afresh.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


class _WithoutWebServer(ServerNode):  # type: ignore[misc]
    """Dask has no switch for its web servers, and they would answer anyone."""

    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        super().start_http_server(*arguments, **options)
        self.http_server.stop()


class _PrivateScheduler(Scheduler, _WithoutWebServer):  # type: ignore[misc]
    pass


class _PrivateWorker(Worker, _WithoutWebServer):  # type: ignore[misc]
    pass


def visible_gpus() -> list[str]:
    """Each GPU as CUDA_VISIBLE_DEVICES would name it."""
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [chosen.split(",")[gpu.number].strip() if chosen else str(gpu.number) for gpu in cudafilters.devices()]


def plan_workers(gpus: list[str], pairs: int, workers: int | None, threads: int | None) -> list[dict[str, Any]]:
    """The threads and the environment of each local worker. Workers share the cores, and take the GPUs in turn."""
    count = min(workers or len(gpus) or 1, pairs)
    cores = max(CPU_COUNT // count, 1)
    threads = threads or (min(max(cores, _FEWEST_THREADS), _MOST_THREADS) if gpus else _FEWEST_THREADS)
    shared = {"CUDAFILTERS_THREADS": os.environ.get("CUDAFILTERS_THREADS") or str(cores)}
    return [
        {"nthreads": threads, "env": shared | ({"CUDA_VISIBLE_DEVICES": gpus[index % len(gpus)]} if gpus else {})}
        for index in range(count)
    ]


@contextmanager
def local_client(plan: list[dict[str, Any]]) -> Iterator[Client]:
    """`LocalCluster` cannot give each worker its own environment, so this one is specified part by part."""
    # Every user of the machine can reach the ports, so each end of a connection has to show this run's key.
    security = Security.temporary()
    private = {
        "host": _LOOPBACK,
        "protocol": "tls",
        "security": security,
        "dashboard": False,
        "dashboard_address": f"{_LOOPBACK}:0",
    }
    # A worker has no results to spill, so a memory limit could only pause or end it.
    common = private | {"worker_class": _PrivateWorker, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    workers = {index: {"cls": Nanny, "options": common | worker} for index, worker in enumerate(plan)}
    scheduler = {"cls": _PrivateScheduler, "options": private | {"port": 0}}
    with (
        dask.config.set(_LOCAL_SETTINGS),
        SpecCluster(workers, scheduler, security=security, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, security=security) as client,
    ):
        yield client


@contextmanager
def remote_client(address: str) -> Iterator[Client]:
    """`address` may also be a scheduler file. The cluster keeps running afterwards."""
    try:
        client = Client(scheduler_file=address) if os.path.isfile(address) else Client(address)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise cudafilters.InputError(
            f"--scheduler '{address}' cannot be reached ({error}); "
            "give a running scheduler's address, such as tcp://host:8786, or its scheduler file."
        ) from error
    with silence_logging_cmgr(logging.CRITICAL), client:
        if not client.nthreads():
            say("The scheduler has no workers yet; waiting for them.")
        yield client
