"""One pair's way through a worker. Its threads take turns to register, and read and save in the meantime."""

import os
import shutil
import threading
import time
import warnings
from typing import Any

import cudafilters

from .._calls import threads_of_worker
from .contact_sheet import write_previews
from .pairs import Outcome, Pair, Status
from .records import RECORD, fingerprint, write_record

# One registration at a time bounds the GPU's memory, and on the host it uses every core anyway.
_TURN = threading.Lock()


def register_pair(pair: Pair, backend: str) -> Outcome:
    """Writes the pair's folder. Whatever goes wrong becomes the outcome."""
    try:
        return _run(pair, backend)
    except (cudafilters.InputError, cudafilters.Error) as error:
        message = str(error)
    except MemoryError:
        message = "The worker ran out of memory; give it fewer --threads, or use smaller images."
    except OSError as error:
        message = f"'{error.filename or pair.folder}' cannot be used ({error.strerror}); check the disk and its rights."
    except Exception as error:
        message = f"The pair failed with {type(error).__name__} ({error}); try it with 'cudafilters register'."
    return Outcome(Status.FAILED, message)


def _run(pair: Pair, backend: str) -> Outcome:
    for role in ("fixed", "moving"):
        if role not in pair.files:
            raise cudafilters.InputError(f"Line {pair.line} names no {role} image; fill it in or remove the row.")
    inputs = fingerprint(pair)
    began = time.perf_counter()
    arguments = {role: path if role == "initial" else cudafilters.read_image(path) for role, path in pair.files.items()}
    read_seconds = time.perf_counter() - began

    with _TURN:
        began = time.perf_counter()
        result = _register(arguments | pair.settings, backend)
        registered = time.perf_counter()

    _save(result, arguments["fixed"], pair)
    report = result.report
    figures = {
        **{name: report["motion"][name] for name in ("distance_mm", "rotation_degrees")},
        **{name: report["verdict"]["evidence"][name] for name in ("overlap", "shared_information", "rival_ratio")},
        "read_seconds": read_seconds,
        "register_seconds": registered - began,
        "save_seconds": time.perf_counter() - registered,
        "device": report["device"],
    }
    outcome = Outcome(Status.DOUBTFUL if result.doubtful else Status.ALIGNED, result.verdict, figures)
    write_record(pair, inputs, outcome)
    return outcome


def _register(arguments: dict[str, Any], backend: str) -> cudafilters.Registration:
    warnings.simplefilter("ignore", cudafilters.DoubtfulAlignment)
    had_gpu = backend != "host" and _has_gpu()
    try:
        return cudafilters.register(**arguments, backend=backend, threads=threads_of_worker(), progress=False)
    except cudafilters.BackendError:
        # After a kernel's fault CUDA refuses this process for good, which would spoil every later pair.
        if had_gpu and not _has_gpu():
            os._exit(1)
        raise


def _has_gpu() -> bool:
    try:
        return cudafilters.default_backend() == "cuda"
    except cudafilters.BackendError:
        return False


def _save(result: cudafilters.Registration, fixed: Any, pair: Pair) -> None:
    # A kill from here on must not leave the old record with some of the new files.
    (pair.folder / RECORD).unlink(missing_ok=True)
    for leftover in pair.folder.glob(".cudafilters-*"):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
        else:
            leftover.unlink(missing_ok=True)
    result._save(pair.folder, lambda staging: write_previews(result, fixed, staging))
