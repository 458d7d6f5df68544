"""Reruns, summaries and options, with the command in this process and one cluster for all tests."""

import csv
import fcntl
import json
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

pytest.importorskip("distributed")

import cudafilters
import dask.config
import numpy as np
import psutil
import SimpleITK as sitk
from cohort_support import PATIENCE, SIDE, check_whole, shift_of, statuses_of, summary_of, write_cohort, write_scan
from cudafilters.cohort import cluster, command
from distributed import Security, rpc
from PIL import Image
from review_support import entries_of

Run = Callable[..., int]


@pytest.fixture(scope="module")
def scheduler() -> Iterator[str]:
    with cluster.local_client(cluster.plan_workers([], pairs=1, workers=None, threads=None)) as client:
        # As for a cluster of the user's, the command finds the key in Dask's configuration.
        keys = client.security.get_tls_config_for_role("client")
        tls = {"ca-file": keys["ca_file"], "client.cert": keys["cert"], "client.key": keys["key"]}
        with dask.config.set({f"distributed.comm.tls.{name}": value for name, value in tls.items()}):
            yield client.scheduler.address


@pytest.fixture
def run_checked(scheduler: str, tmp_path: Path) -> Run:
    words = [str(tmp_path / "pairs.csv"), "-o", str(tmp_path / "out"), "--scheduler", scheduler]
    return lambda *more: command.main([*words, *more])


@pytest.fixture
def run(run_checked: Run, monkeypatch: pytest.MonkeyPatch) -> Run:
    """Without the trial of the settings, which costs as much as one of these pairs."""
    monkeypatch.setattr(command, "check_settings", lambda settings, backend: None)
    return run_checked


def redone(folder: Path) -> set[str]:
    return {name for name, row in summary_of(folder / "out").items() if not row["skipped"]}


def test_result_is_that_of_register_with_the_same_arguments(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    mask = np.zeros((SIDE, SIDE), np.uint8)
    mask[4:, :-4] = 1
    sitk.WriteImage(sitk.GetImageFromArray(mask), tmp_path / "mask.nrrd")
    sitk.WriteTransform(sitk.TranslationTransform(2, (-3.0, -4.0)), tmp_path / "start.tfm")
    files = {"fixed": "fixed.nii.gz", "moving": "p0.nii.gz", "fixed_mask": "mask.nrrd", "initial": "start.tfm"}
    (tmp_path / "pairs.csv").write_text(f"name,metric,{','.join(files)}\np0,MSE,{','.join(files.values())}\n")
    assert run("--transform", "Similarity", "--metric", "nmi", "--fill", "7", "--iterations", "40") == 0

    arguments: dict[str, Any] = {role: tmp_path / name for role, name in files.items()}
    direct = cudafilters.register(**arguments, transform="similarity", metric="mse", fill=7, iterations=40)
    report = json.loads((tmp_path / "out/p0/report.json").read_bytes())
    for field in ("transform", "settings", "fixed", "moving", "verdict"):
        assert report[field] == direct.report[field]
    assert summary_of(tmp_path / "out")["p0"]["distance_mm"] == pytest.approx(np.hypot(*shift_of(0)), abs=0.1)


@pytest.mark.parametrize("model", ["bspline", "deformable"])
def test_deformation_is_saved(run_checked: Run, tmp_path: Path, model: str) -> None:
    write_cohort(tmp_path, 1)
    assert run_checked("--transform", model, "--smoothness", "2", "--iterations", "10") == 0
    report = json.loads((tmp_path / "out/p0/report.json").read_bytes())
    assert (report["settings"]["transform"], report["settings"]["smoothness"]) == (model, 2)
    assert sitk.ReadTransform(tmp_path / "out/p0/transform.h5").GetName() == "CompositeTransform"


def test_rerun_does_only_what_changed_or_is_incomplete(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 7)
    out = tmp_path / "out"
    assert run() == 0
    first = summary_of(out)
    untouched = {path: path.stat().st_mtime_ns for path in (out / "p0").iterdir()}
    assert run() == 0
    assert summary_of(out) == {name: row | {"skipped": True} for name, row in first.items()}

    write_scan(tmp_path / "p1.nii.gz", shift_of(31))
    (out / "p2/inverse.h5").unlink()
    os.truncate(out / "p3/warped.nii.gz", 100)
    (out / "p4/pair.json").write_text('{"version": 1')
    (out / "p4/notes.txt").write_text("mine")
    pairs = tmp_path / "pairs.csv"
    pairs.write_text(pairs.read_text().replace("p5.nii", "p6.nii").replace("\n", "\nnew,fixed.nii.gz,p0.nii.gz\n", 1))
    assert run() == 0
    assert redone(tmp_path) == {"new", "p1", "p2", "p3", "p4", "p5"}
    for name, index in {"new": 0, "p1": 31, "p2": 2, "p3": 3, "p4": 4, "p5": 6}.items():
        check_whole(out / name, shift_of(index), tmp_path / "fixed.nii.gz")
    assert untouched == {path: path.stat().st_mtime_ns for path in untouched}
    assert (out / "p4/notes.txt").read_text() == "mine"


def test_rerun_follows_the_settings(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    run()
    for options, expected in [
        (["--transform", "RIGID"], set()),
        (["--force"], {"p0"}),
        (["--transform", "translation"], {"p0"}),
        (["--transform", "translation"], set()),
    ]:
        assert run(*options) == 0
        assert redone(tmp_path) == expected, options


@pytest.mark.parametrize(("header", "voxels"), [("m.mhd", "m.raw"), ("m.nhdr", "m.raw"), ("m.hdr", "m.img")])
def test_rerun_notices_new_voxels_behind_an_old_header(run: Run, tmp_path: Path, header: str, voxels: str) -> None:
    write_scan(tmp_path / "fixed.nii.gz")
    write_scan(tmp_path / header)
    (tmp_path / "pairs.csv").write_text(f"fixed,moving\nfixed.nii.gz,{header}\n")
    assert (run(), run(), redone(tmp_path)) == (0, 0, set())
    np.fromfile(tmp_path / voxels, np.int16)[::-1].tofile(tmp_path / voxels)
    run()
    assert summary_of(tmp_path / "out")["m"]["rotation_degrees"] == pytest.approx(180, abs=1)


def test_rerun_notices_a_change_inside_a_dicom_folder(run: Run, tmp_path: Path) -> None:
    series = tmp_path / "export/series"
    series.mkdir(parents=True)
    write_scan(series / "1.dcm")
    (tmp_path / "pairs.csv").write_text("name,fixed,moving\nd,export,export\n")
    assert (run(), run(), redone(tmp_path)) == (0, 0, set())
    write_scan(series / "1.dcm", seed=1)
    assert (run(), redone(tmp_path)) == (0, {"d"})


def test_failed_rerun_keeps_nothing_of_the_earlier_result(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    run()
    (tmp_path / "p0.nii.gz").write_text("no image")
    (tmp_path / "out/p0/notes.txt").write_text("mine")
    assert run() == 1
    assert statuses_of(tmp_path / "out") == {"p0": "failed"}
    assert not entries_of(tmp_path / "out/contact-sheet.html")["p0"]["planes"]
    assert os.listdir(tmp_path / "out/p0") == ["notes.txt"]


def test_other_commands_results_outlive_a_cohort(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 2)
    run()
    out, fixed = tmp_path / "out", tmp_path / "fixed.nii.gz"
    cudafilters.register(fixed, tmp_path / "p0.nii.gz", transform="affine").save(out / "p0")
    shutil.rmtree(out / "p1")
    image = cudafilters.read_image(fixed)
    cudafilters.fuse(fixed, [(image, image > 300)], transform="translation").save(out / "p1")
    (tmp_path / "p1.nii.gz").write_text("no image")
    before = {path: path.read_bytes() for path in out.glob("p?/*")}
    assert run() == 1
    assert "is kept" in summary_of(out)["p0"]["message"]
    assert before == {path: path.read_bytes() for path in out.glob("p?/*")}
    run("--force")
    assert statuses_of(out) == {"p0": "aligned", "p1": "failed"}


def test_rerun_replaces_a_lost_file(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    run("--error-map")
    (tmp_path / "out/p0/error.nii.gz").unlink()
    assert (run("--error-map"), redone(tmp_path)) == (0, {"p0"})
    (tmp_path / "out/p0/thumbnail.jpg").unlink()
    assert (run("--error-map"), redone(tmp_path)) == (0, {"p0"})


def test_a_rerun_without_its_inputs_loses_nothing(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    run()
    (tmp_path / "p0.nii.gz").rename(tmp_path / "away")
    assert run() == 1
    assert statuses_of(tmp_path / "out") == {"p0": "failed"}
    assert not entries_of(tmp_path / "out/contact-sheet.html")["p0"]["planes"]
    (tmp_path / "away").rename(tmp_path / "p0.nii.gz")
    assert (run(), redone(tmp_path)) == (0, set())


def test_another_version_of_the_library_redoes_its_pairs(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 2)
    run()
    report = tmp_path / "out/p1/report.json"
    other = cudafilters.__version__.translate(str.maketrans("0123456789", "1234567890"))  # Of the same length.
    report.write_text(report.read_text().replace(f'"{cudafilters.__version__}"', f'"{other}"'))
    assert (run(), redone(tmp_path)) == (0, {"p1"})


def test_local_cluster_answers_nobody_without_its_key() -> None:
    async def identity(port: int, scheme: str, security: Security, seconds: float = 1) -> Any:
        async with rpc(
            f"{scheme}://127.0.0.1:{port}", timeout=seconds, connection_args=security.get_connection_args("client")
        ) as server:
            return await server.identity()

    def listening() -> set[int]:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {c.laddr.port for member in family for c in member.net_connections() if c.status == psutil.CONN_LISTEN}

    before = listening()
    with cluster.local_client(cluster.plan_workers([], pairs=1, workers=None, threads=None)) as client:
        ports = listening() - before
        assert len(ports) == 3  # The scheduler, the nanny and the worker, and no web server.
        # They trust the cluster's certificate, which is public, but cannot show its key.
        stranger, keyless = Security.temporary(), Security.temporary()
        stranger.tls_ca_file = client.security.tls_ca_file
        keyless.require_encryption = False
        for port in ports:
            assert client.sync(identity, port, "tls", client.security, PATIENCE)["type"]
            for scheme, security in (("tls", stranger), ("tcp", keyless)):
                with pytest.raises(OSError):
                    client.sync(identity, port, scheme, security)


def test_doubtful_pairs_come_first_and_bad_ones_fail_alone(
    run: Run, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    pairs, out = write_cohort(tmp_path, 2), tmp_path / "out"
    noise = np.random.default_rng(1).random((SIDE, SIDE))
    sitk.WriteImage(sitk.GetImageFromArray(noise), tmp_path / "noise.nii")
    pairs.write_text(pairs.read_text() + "noise,fixed.nii.gz,noise.nii\n")
    assert run() == 3
    assert run() == 3

    (out / "blocked").touch()
    rows = "gone,fixed.nii.gz,gone.nii\nblank,fixed.nii.gz\nblocked,fixed.nii.gz,p0.nii.gz\n"
    pairs.write_text(pairs.read_text().replace("\n", f",fixed_msk\n{rows}", 1))
    capsys.readouterr()
    assert run() == 1
    order = ["noise", "gone", "blank", "blocked", "p0", "p1"]
    with (out / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [row["name"] for row in table] == order
    sheet = entries_of(out / "contact-sheet.html")
    assert list(sheet)[:4] == order[:4] and set(sheet) == set(order)
    assert sheet["gone"]["message"] == table[1]["message"]
    assert [row["status"] for row in table] == ["doubtful", *3 * ["failed"], *2 * ["aligned"]]
    causes = ["is doubtful: ", "gone.nii' does not exist", "Line 3 names no moving", "blocked"]
    assert all(cause in row["message"] for cause, row in zip(causes, table, strict=False))
    printed = capsys.readouterr()
    assert printed.out.startswith("1 doubtful, 3 failed, 2 aligned. Kept 3 from an earlier run. See ")
    assert printed.err.startswith("cudafilters: These columns are not used: fixed_msk.\n")
    assert len(printed.err.splitlines()) == 4


def test_names_stay_text(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    cells = {"=1+1": "'=1+1", "-2;@A1": "'-2;'@A1", '<script>"Zoé" #1 & 5%': '<script>"Zoé" #1 & 5%'}
    with (tmp_path / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("name", "fixed", "moving"), *((name, "fixed.nii.gz", "p0.nii.gz") for name in cells)]
        )
    assert run() == 0
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == list(cells.values())
    assert list(entries_of(tmp_path / "out/contact-sheet.html")) == list(summary_of(tmp_path / "out")) == list(cells)


def test_the_page_shows_pairs_whose_entries_are_missing_or_damaged(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 2)
    run()
    before = entries_of(tmp_path / "out/contact-sheet.html")
    (tmp_path / "out/p0/review.json").unlink()
    (tmp_path / "out/p1/review.json").write_text('{"version": 1')
    assert (run(), redone(tmp_path)) == (0, set())
    after = entries_of(tmp_path / "out/contact-sheet.html")
    for name in ("p0", "p1"):
        assert {"fixed", "warped"} <= set(before[name]["planes"][0]["slices"][0])
        assert after[name]["planes"] == before[name]["planes"]


def test_thumbnail_shows_the_pair_after_registration(run: Run, tmp_path: Path) -> None:
    write_cohort(tmp_path, 1)
    run()
    small = np.asarray(Image.open(tmp_path / "out/p0/thumbnail.jpg"), float)
    whole = np.asarray(Image.open(tmp_path / "out/p0/overlay.png").reduce(2), float)
    errors = [np.abs(whole[top : top + len(small)] - small).mean() for top in range(len(whole) - len(small))]
    top = int(np.argmin(errors))
    assert top > len(whole) / 2
    assert errors[top] < 3
    assert not whole[[top - 1, top + len(small)]].any(), "the margins above and below the panel are black"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--transform", "ridgid"], "'ridgid'"),
        (["--smoothness", "2"], "no effect on a rigid"),
        (["--workers", "0"], "--workers: '0' is not a whole number above zero"),
        (["--workers", "2"], "with --scheduler"),
        (["--encoding", "klingon"], "--encoding cannot be 'klingon'"),
        (["--initial", "heder"], "'heder'"),
        (["-o", "/dev/null/out"], "cannot be written"),
        (["-o", ""], "has no name"),
        (["--colour"], "--colour"),
    ],
)
def test_bad_option_is_one_sentence_and_writes_nothing(
    run_checked: Run, tmp_path: Path, capsys: pytest.CaptureFixture[str], options: list[str], cause: str
) -> None:
    write_cohort(tmp_path, 2)
    assert run_checked(*options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause.lower() in line.lower()
    assert not (tmp_path / "out").exists()


def test_scheduler_that_does_not_answer_is_named(run: Run, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    write_cohort(tmp_path, 1)
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        closed.bind(("127.0.0.1", 0))
        assert run("--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}") == 2
    assert "cannot be reached" in capsys.readouterr().err


def test_second_run_keeps_out_of_a_busy_folder(run: Run, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    write_cohort(tmp_path, 1)
    (tmp_path / "out").mkdir()
    with (tmp_path / "out/.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert run() == 2
    assert "Another run" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("visible", "count", "workers", "expected"),
    [
        (None, 3, None, ["0", "1", "2"]),
        ("5, GPU-8f2a,-1,3", 2, None, ["5", "GPU-8f2a"]),
        ("2,0", 2, 3, ["2", "0", "2"]),
        ("", 0, None, [None]),
    ],
)
def test_each_worker_gets_one_visible_gpu(
    monkeypatch: pytest.MonkeyPatch, visible: str | None, count: int, workers: int | None, expected: list[str | None]
) -> None:
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(cudafilters, "devices", lambda: [cudafilters.Device(n, "GPU", 1, 90) for n in range(count)])
    plan = cluster.plan_workers(cluster.visible_gpus(), pairs=100, workers=workers, threads=None)
    assert [worker["env"].get("CUDA_VISIBLE_DEVICES") for worker in plan] == expected
