"""`cudafilters accelerate`, and ANTs under it beside the stock one. CUDAFILTERS_ANTS names ANTs' folder."""

import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pytest

COMMAND = os.environ.get("CUDAFILTERS_COMMAND", "")
PLUGIN = Path(COMMAND).parent.parent / "lib/cudafilters/plugin"
ANTS = os.environ.get("CUDAFILTERS_ANTS", "")
SPACING = 2.0

pytestmark = pytest.mark.skipif(not COMMAND or not PLUGIN.is_dir(), reason="There is no command with a plug-in.")
needs_ants = pytest.mark.skipif(not ANTS, reason="CUDAFILTERS_ANTS is not set.")


def run(words: list[str], folder: Path | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PATH": f"{ANTS}:{os.environ['PATH']}", "ANTS_RANDOM_SEED": "7"} | variables
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def accelerate(*words: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return run([COMMAND, "accelerate", *words], None, **variables)


def run_both(folder: Path, line: str) -> str:
    """Runs a command line with {out} as `stock`, and accelerated with it as `ours`. Returns the summary."""
    for out, front in (("stock", []), ("ours", [COMMAND, "accelerate"])):
        result = run(front + line.format(out=out).split(), folder)
        assert result.returncode == 0, result.stdout + result.stderr
    return result.stderr


def read_both(folder: Path, name: str) -> list[np.ndarray]:
    return [nib.load(folder / f"{out}{name}").get_fdata() for out in ("stock", "ours")]


def expect_same_warps(folder: Path, prefix: str, voxels: float) -> None:
    for name in ("Warp", "InverseWarp"):
        stock, ours = read_both(folder, f"{prefix}{name}.nii.gz")
        assert np.linalg.norm(stock, axis=-1).max() > 0.3 * SPACING
        assert np.linalg.norm(ours - stock, axis=-1).mean() <= voxels * SPACING


@pytest.fixture(scope="module")
def scans(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A textured ball and a bent and shifted copy, with a second contrast, masks and labels."""
    folder = tmp_path_factory.mktemp("scans")
    rng = np.random.default_rng(1)
    waves, phases = rng.normal(0, 0.22, (2, 12, 3)), rng.uniform(0, 6.3, (2, 12))
    for name, shape in (("fixed", (33, 36, 32)), ("moving", (34, 32, 35))):
        affine = np.diag([SPACING, SPACING, SPACING, 1])
        affine[:3, 3] = -SPACING * (np.array(shape) - 1) / 2
        points = np.moveaxis(np.indices(shape), 0, -1) * SPACING + affine[:3, 3]
        if name == "moving":
            points = 1.04 * points + [1.5, -1, 2] + 1.5 * np.sin(np.roll(points, 1, -1) / 9)
        ball = np.clip((26 - np.linalg.norm(points * [1, 0.9, 1.1], axis=-1)) / 3, 0, 1)
        first, second = (
            ball * (100 + 8 * np.sin(points @ w.T + p).sum(-1)) for w, p in zip(waves, phases, strict=True)
        )
        for kind, voxels in (("", first), ("2", second), ("_mask", ball > 0), ("_labels", first // 20)):
            nib.save(nib.Nifti1Image(voxels.astype(np.float32), affine), folder / f"{name}{kind}.nii.gz")
    return folder


def test_passes_on_arguments_output_and_status() -> None:
    result = accelerate("sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", "--help", "", "a b", "--threads", "--", "info")
    assert (result.returncode, result.stdout) == (7, "--help||a b|--threads|--|info|")
    assert "Neither 'sh' nor a program that it started loaded the plug-in" in result.stderr
    assert accelerate("sh", "-c", "kill -KILL $$").returncode == 128 + signal.SIGKILL


def test_keeps_other_plug_ins() -> None:
    result = accelerate("printenv", "ITK_AUTOLOAD_PATH", ITK_AUTOLOAD_PATH="/theirs")
    assert result.stdout.strip().split(":") == ["/theirs", str(PLUGIN.resolve())]


def test_passes_on_a_signal_and_leaves_no_file(tmp_path: Path) -> None:
    words = [COMMAND, "accelerate", "sh", "-c", "echo started; exec sleep 60"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        assert process.stdout is not None and process.stdout.readline() == b"started\n"
        process.terminate()
        assert process.wait(20) == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_passes_on_a_signal_that_comes_as_the_program_starts(tmp_path: Path) -> None:
    for _ in range(20):
        result = accelerate("sh", "-c", "kill -TERM $PPID; exec sleep 60", TMPDIR=str(tmp_path))
        assert result.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_leaves_a_signal_ignored_under_nohup() -> None:
    words = ["nohup", COMMAND, "accelerate", "sh", "-c", "kill -HUP $PPID $$; exit 7"]
    assert subprocess.run(words, capture_output=True, check=False).returncode == 7


def test_refuses_what_it_cannot_run() -> None:
    for words, sentence in (([], "No program was given"), (["no-such-program"], "'no-such-program' cannot be started")):
        result = accelerate(*words)
        assert result.returncode == 2 and sentence in result.stderr


def test_stands_down_in_a_program_without_the_shared_itk() -> None:
    load = [sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(PLUGIN / 'libcudafilters_plugin.so')!r})"]
    for result in (run(load), accelerate(*load)):
        assert result.returncode == 0
        assert result.stderr.count("stood down because the program's ITK is not the shared library") == 1


@needs_ants
@pytest.mark.parametrize(("single", "voxels"), [(0, 0.001), (1, 0.05)])
def test_syn_with_two_metrics_masks_and_a_restriction(scans: Path, single: int, voxels: float) -> None:
    summary = run_both(
        scans,
        f"antsRegistration -d 3 --float {single} -o {{out}}syn -u 1 -w [0.005,0.995] -t SyN[0.2,3,0] -g 1x0.5x1"
        " -m CC[fixed.nii.gz,moving.nii.gz,0.7,2] -m Mattes[fixed2.nii.gz,moving2.nii.gz,0.3,24]"
        " -x [fixed_mask.nii.gz,moving_mask.nii.gz] -c [6x4,0,10] -f 2x1 -s 1x0vox",
    )
    assert "CudaSyNRegistrationMethod::Iteration: 10 calls on" in summary and "stock class" not in summary
    expect_same_warps(scans, "syn0", voxels)


@needs_ants
@pytest.mark.parametrize("single", [0, 1])
def test_sampled_mutual_information_keeps_its_warp(scans: Path, single: int, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "1")  # On more, stock does not repeat itself.
    summary = run_both(
        scans,
        f"antsRegistration -d 3 --float {single} -o {{out}}sampled -t SyN[0.2,3,0]"
        " -m MI[fixed.nii.gz,moving.nii.gz,1,32,Regular,0.25] -c [5x4,0,10] -f 2x1 -s 1x0vox",
    )
    assert "because it samples points for a displacement field" in summary
    expect_same_warps(scans, "sampled0", 0.005)


@needs_ants
def test_linear_stages_in_double_follow_stock_to_rounding(scans: Path) -> None:
    run_both(
        scans,
        "antsRegistration -d 3 -o [{out}linear,{out}linear.nii] -w [0.005,0.995] -t Rigid[0.1]"
        " -m MI[fixed.nii.gz,moving.nii.gz,1,32,Regular,0.25] -c [3x2,0,10] -f 2x1 -s 2x1vox",
    )
    stock, ours = read_both(scans, "linear.nii")
    assert np.abs(ours - stock).max() <= 1e-9 * stock.max()


@needs_ants
def test_syn_saves_and_restores_its_state(scans: Path) -> None:
    start = "antsRegistration -d 3 -z 0 -a 1 -t SyN[0.2,3,0.5] -m CC[fixed.nii.gz,moving.nii.gz,1,2]"
    run_both(
        scans, f"{start} -c [4,0,10] -f 2 -s 1 -r [fixed.nii.gz,moving.nii.gz,1] -j {{out}}saved.h5 -o {{out}}state"
    )
    summary = run_both(scans, f"{start} -c [3,0,10] -f 1 -s 0 -k {{out}}saved.h5 -o [{{out}}state,{{out}}restored.nii]")
    assert "::Iteration: 3 calls on" in summary
    stock, ours = read_both(scans, "restored.nii")
    assert np.abs(ours - stock).max() <= 1e-5 * stock.max()


@needs_ants
@pytest.mark.parametrize("precision", ["d", "f"])
def test_the_quick_script(scans: Path, precision: str) -> None:
    """On images this small, stock's own warps vary by a tenth of a voxel. So this compares the fits."""
    line = f"antsRegistrationSyNQuick.sh -d 3 -f fixed.nii.gz -m moving.nii.gz -n 1 -p {precision} -o {{out}}quick"
    summary = run_both(scans, line)
    assert "SetMetricSamplePoints" in summary and "::Iteration" in summary and "stock class" not in summary
    stock, ours = read_both(scans, "quickWarped.nii.gz")
    fixed = nib.load(scans / "fixed.nii.gz").get_fdata()
    assert np.corrcoef(ours.ravel(), fixed.ravel())[0, 1] > np.corrcoef(stock.ravel(), fixed.ravel())[0, 1] - 0.003


@needs_ants
@pytest.mark.parametrize(
    "method", ["NearestNeighbor", "Linear", "BSpline", "LanczosWindowedSinc", "Gaussian", "MultiLabel", "GenericLabel"]
)
def test_apply_transforms(scans: Path, method: str) -> None:
    fixed = nib.load(scans / "fixed.nii.gz")
    field = nib.Nifti1Image(np.random.default_rng(2).normal(0, 2, (*fixed.shape, 1, 3)), fixed.affine)
    field.header.set_intent("vector")
    nib.save(field, scans / "field.nii")
    labels = method.endswith(("Label", "Neighbor"))
    results = []
    for single in (0, 1):
        summary = run_both(
            scans,
            f"antsApplyTransforms -d 3 --float {single} -i moving{'_labels' if labels else ''}.nii.gz -r fixed.nii.gz"
            f" -t field.nii -n {method} -o {{out}}applied.nii.gz",
        )
        assert "CudaResampleImageFilter: 1 call on" in summary
        results += read_both(scans, "applied.nii.gz")
    stock, ours, stock_in_float, ours_in_float = results
    largest = stock.max()
    assert largest > 3
    assert np.abs(ours - stock).max() <= (0 if labels else 1e-10 * largest)
    # Our coordinates are always double, so where float puts a point across the rim we side with ANTs' double.
    nearer = np.minimum(np.abs(ours_in_float - stock_in_float), np.abs(ours_in_float - stock))
    assert nearer.max() <= (0 if labels else 1e-5 * largest)


@needs_ants
@pytest.mark.parametrize("single", [0, 1])
def test_composite_files_and_matched_histograms(scans: Path, single: int) -> None:
    summary = run_both(
        scans,
        f"antsRegistration -d 3 --float {single} -a 1 -u 1 -o {{out}} -r [fixed.nii.gz,moving.nii.gz,1] -t SyN[0.2,3,0]"
        " -m MeanSquares[fixed.nii.gz,moving2.nii.gz,1] -c 3 -f 1 -s 0",
    )
    assert "CudaHDF5TransformIO::Write: 2 calls on host" in summary
    assert "CudaHistogramMatchingImageFilter: 1 call on host" in summary
    for name in ("Composite.h5", "InverseComposite.h5"):
        with h5py.File(scans / f"stock{name}") as stock, h5py.File(scans / f"ours{name}") as ours:
            for path in (f"TransformGroup/{n}/Transform{what}" for n in (1, 2) for what in ("", "Fixed")):
                expected, found = stock[f"{path}Parameters"], ours[f"{path}Parameters"]
                assert (found.dtype, found.compression) == (expected.dtype, expected.compression)
                np.testing.assert_allclose(found[:], expected[:], atol=1e-3 if single else 1e-8)


@needs_ants
def test_names_what_it_leaves_to_itk_and_writes_the_same_bytes(scans: Path) -> None:
    summary = run_both(
        scans,
        "antsRegistration -d 3 -o {out}demons -t SyN[0.2,3,0] -m Demons[fixed.nii.gz,moving.nii.gz,1] -c 4 -f 1 -s 0",
    )
    assert "because CudaFilters has no DemonsImageToImageMetricv4" in summary
    expect_same_warps(scans, "demons0", 0.001)
    assert "CudaNiftiImageIO::Write" in run_both(scans, "ImageMath 3 {out}twice.nii.gz m fixed.nii.gz 2")
    stock, ours = (gzip.decompress((scans / f"{out}twice.nii.gz").read_bytes()) for out in ("stock", "ours"))
    assert ours == stock


@needs_ants
def test_compresses_files_of_many_blocks_and_fails_as_stock_does(scans: Path, tmp_path: Path) -> None:
    line = "ResampleImage 3 fixed.nii.gz {out}fine.nii.gz 0.8x0.8x0.8 0 1"
    assert "CudaNiftiImageIO::Write: 1 call on host" in run_both(scans, line)
    stock, ours = (gzip.decompress((scans / f"{out}fine.nii.gz").read_bytes()) for out in ("stock", "ours"))
    assert ours == stock and len(ours) > 2_000_000
    words = ["antsApplyTransforms", "-d", "3", "-i", "fixed.nii.gz", "-r", "fixed.nii.gz", "-o", "missing/out.nii.gz"]
    failed = run([COMMAND, "accelerate", *words], scans, TMPDIR=str(tmp_path))
    assert failed.returncode % 128 == abs(run(words, scans).returncode) != 0
    assert not list(tmp_path.iterdir())


def under_file_limit(folder: Path, blocks: int, line: str) -> int:
    """The status of an accelerated command line, which a signal ends when a file passes so many 512 bytes."""
    limited = f"ulimit -c 0; ulimit -f {blocks}; exec {line}"
    return run([COMMAND, "accelerate", "sh", "-c", limited], folder).returncode


@needs_ants
def test_writes_a_file_that_is_within_a_limit_only_once_compressed(scans: Path) -> None:
    assert under_file_limit(scans, 100, "ImageMath 3 limited.nii.gz m fixed_mask.nii.gz 1") == 0
    written, mask = (nib.load(scans / name).get_fdata() for name in ("limited.nii.gz", "fixed_mask.nii.gz"))
    np.testing.assert_array_equal(written, mask)


@needs_ants
def test_a_composite_has_all_its_vectors_or_is_refused(scans: Path) -> None:
    field = nib.Nifti1Image(np.random.default_rng(3).normal(0, 2, (50, 50, 40, 1, 3)), np.eye(4))  # Two chunks.
    field.header.set_intent("vector")
    nib.save(field, scans / "wide.nii")
    line = "antsApplyTransforms -d 3 -r fixed.nii.gz -t wide.nii -o CompositeTransform[{out}wide.h5]"
    assert "CudaHDF5TransformIO::Write: 1 call on host" in run_both(scans, line)
    apply = "antsApplyTransforms -d 3 -i moving.nii.gz -r fixed.nii.gz -t {out}wide.h5 -o {out}wide.nii"
    for out in ("stock", "ours"):
        assert run(apply.format(out=out).split(), scans).returncode == 0
    np.testing.assert_array_equal(*read_both(scans, "wide.nii"))

    assert under_file_limit(scans, 200, line.format(out="cut")) == 128 + signal.SIGXFSZ
    assert run(apply.format(out="cut").split(), scans).returncode != 0


@needs_ants
def test_oblique_and_flipped_grids_through_a_mixed_chain(scans: Path) -> None:
    turn = nib.eulerangles.euler2mat(0.3, -0.1, 0.2)
    for name, axes in (("fixed", turn * [-1, 1, 1.25]), ("moving", turn * [-1.1, 0.9, 1])):
        image = nib.load(scans / f"{name}.nii.gz")
        affine = nib.affines.from_matvec(axes) @ image.affine
        nib.save(nib.Nifti1Image(image.get_fdata(), affine), scans / f"{name}_oblique.nii")
    pair = "fixed_oblique.nii,moving_oblique.nii"
    levels = "-c [3x2,0,10] -f 2x1 -s 1x0vox"
    summary = run_both(
        scans,
        f"antsRegistration -d 3 -o {{out}}oblique -t Affine[0.1] -m GC[{pair},1,1,Random,0.3] {levels}"
        f" -t SyN[0.2,3,0] -m CC[{pair},1,1] {levels}",
    )
    summary += run_both(
        scans,
        "antsApplyTransforms -d 3 -i fixed_oblique.nii -r moving_oblique.nii -n BSpline -f -7 -o {out}back.nii"
        " -t [stockoblique0GenericAffine.mat,1] -t stockoblique1InverseWarp.nii.gz",
    )
    assert "::Iteration: 5 calls on" in summary and "stock class" not in summary
    expect_same_warps(scans, "oblique1", 0.001)
    np.testing.assert_allclose(*read_both(scans, "back.nii"), atol=1e-8)
