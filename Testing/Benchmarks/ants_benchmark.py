"""Runs antsRegistration as it is and under `cudafilters accelerate`, and prints times, Dice and the warps' distances.

ANTs and cudafilters have to be on the path. A RUN is stock, auto or host, then a colon and a number of threads.
"""

import argparse
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np

QUICK_LINEAR = "-m MI[{pair},1,32,Regular,0.25] -c [1000x500x250x0,1e-6,10] -f 8x4x2x1 -s 3x2x1x0vox"
FMRIPREP_LINEAR = "-m Mattes[{pair},1,56,Regular,0.25] -c [100x100,1e-6,20] -f 2x1"
STAGES = {
    # antsRegistrationSyNQuick.sh
    "quick": f"-o [out,warped.nii.gz,back.nii.gz] -u 0 -t Rigid[0.1] {QUICK_LINEAR} -t Affine[0.1] {QUICK_LINEAR}"
    " -t SyN[0.1,3,0] -m MI[{pair},1,32] -c [100x70x50x0,1e-6,10] -f 8x4x2x1 -s 3x2x1x0vox",
    # niworkflows' t1w-mni_registration_precise_000.json
    "fmriprep": f"-o [out,warped.nii.gz] -u 1 -a 1 -n LanczosWindowedSinc -t Rigid[0.05] {FMRIPREP_LINEAR} -s 2x1vox"
    f" -t Affine[0.08] {FMRIPREP_LINEAR} -s 1x0vox"
    " -t SyN[0.1,3,0] -m CC[{pair},1,4] -c [100x70x50x20,1e-6,10] -f 8x4x2x1 -s 3x2x1x0vox",
}


def register(options: argparse.Namespace, run: str, folder: Path) -> float:
    backend, threads = run.split(":")
    words = [] if backend == "stock" else ["cudafilters", "accelerate"]
    line = f"antsRegistration -d 3 --float {options.float} --random-seed 1 -w [0.005,0.995] -r [{{pair}},1] "
    words += [word.format(pair=f"{options.fixed},{options.moving}") for word in (line + STAGES[options.stages]).split()]
    variables = os.environ | {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": threads, "CUDAFILTERS_BACKEND": backend}
    folder.mkdir()
    began = time.perf_counter()
    subprocess.run(words, cwd=folder, env=variables, check=True)
    return time.perf_counter() - began


def read(path: Path) -> np.ndarray:
    return np.asarray(nib.Nifti1Image.from_filename(path).dataobj).squeeze()


def apply(options: argparse.Namespace, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The whole transform as one field, and the moving labels through it, both by stock ANTs."""
    files = ["outComposite.h5"] if options.stages == "fmriprep" else ["out1Warp.nii.gz", "out0GenericAffine.mat"]
    start = ["antsApplyTransforms", "-d", "3", "-r", options.fixed]
    subprocess.run(
        [*start, "-o", "[field.nii,1]", *(w for file in files for w in ("-t", file))], cwd=folder, check=True
    )
    labels = ["-i", options.moving_labels, "-n", "NearestNeighbor", "-t", "field.nii", "-o", "labels.nii"]
    subprocess.run([*start, *labels], cwd=folder, check=True)
    return read(folder / "field.nii"), read(folder / "labels.nii")


def mean_dice(truth: np.ndarray, found: np.ndarray) -> float:
    bins = int(max(truth.max(), found.max())) + 1
    first, second, both = (
        np.bincount(a.astype(int).ravel(), minlength=bins)[1:] for a in (truth, found, truth[truth == found])
    )
    return float(np.mean(2 * both[first > 0] / (first + second)[first > 0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("fixed", "moving", "fixed_labels", "moving_labels"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("stages", choices=STAGES)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--float", choices=["0", "1"], default="0")
    parser.add_argument("--together", action="store_true", help="start all runs at once, which spoils their times")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(at)) for at in range(len(options.runs))]
        with ThreadPoolExecutor(len(folders) if options.together else 1) as pool:
            times = list(pool.map(lambda run, folder: register(options, run, folder), options.runs, folders))
        with ThreadPoolExecutor(len(folders)) as pool:
            results = list(pool.map(lambda folder: apply(options, folder), folders))
    truth = read(options.fixed_labels)
    voxel = np.linalg.norm(nib.Nifti1Image.from_filename(options.fixed).affine[:3, :3], axis=0).min()
    for run, seconds, (field, labels) in zip(options.runs, times, results, strict=True):
        distance = np.linalg.norm((field - results[0][0])[truth > 0], axis=-1).mean() / voxel
        print(
            f"{options.stages}, --float {options.float}, {run}: {seconds:.2f} s, {times[0] / seconds:.1f} x, "
            f"Dice {mean_dice(truth, labels):.4f}, {distance:.2g} voxel from the first run within the labels"
        )


if __name__ == "__main__":
    main()
