import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import SimpleITK as sitk
from driver import NEW, Driver, command, data, largest_gap, mapped

POSE = sitk.Euler3DTransform((10, 0, -20), 0.9, -0.4, 2.2, (40, -25, 30))


def fiducials(path: Path, points: Any, frame: str = "LPS") -> Path:
    lines = [f"# Markups fiducial file version = 5.6\n# CoordinateSystem = {frame}"]
    lines.append("# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID")
    for row, (x, y, z) in enumerate(points * ([-1, -1, 1] if frame == "RAS" else 1)):
        lines.append(f"{row},{x},{y},{z},0,0,0,1,1,1,0,P-{row},,,2,0")
    path.write_text("\n".join(lines) + "\n")
    return path


def model(path: Path, points: Any, frame: str = "LPS") -> Path:
    """A legacy VTK file with Slicer's header."""
    head = f"# vtk DataFile Version 4.2\n3D Slicer output. SPACE={frame}\nASCII\nDATASET POLYDATA\n"
    points = points * ([-1, -1, 1] if frame == "RAS" else 1)
    np.savetxt(path, points, header=f"{head}POINTS {len(points)} double", comments="")
    return path


def model_points(path: Path) -> Any:
    """The points of a binary legacy VTK file."""
    heading, rest = path.read_bytes().split(b"POINTS ", 1)[1].split(b"\n", 1)
    count, kind = heading.split()
    return np.frombuffer(rest, ">f4" if kind == b"float" else ">f8", 3 * int(count)).reshape(-1, 3).astype(float)


def lung(phase: str) -> Any:
    return np.loadtxt(data(f"lung/{phase}_landmarks.csv"), delimiter=",") * (1.75, 1.25, 1.75)


@pytest.fixture
def liver(folder: Path) -> Path:
    if not (folder / "lib" / "libcudafilters_surfaces.so").exists():
        pytest.skip("the build has no VTK")
    return data("surfaces/liver.vtk")


def test_paired_landmarks_in_two_frames(slicer: Driver, tmp_path: Path) -> None:
    exhale, inhale = lung("exhale"), lung("inhale")
    fixed, moving = fiducials(tmp_path / "fixed.fcsv", exhale, "RAS"), fiducials(tmp_path / "moving.fcsv", inhale)
    outputs = {"outputTransform": NEW, "outputLandmarks": NEW}
    outcome = slicer.run("CudaAlignLandmarks", fixedLandmarks=fixed, movingLandmarks=moving, **outputs)
    files = outcome.files
    expected = sitk.LandmarkBasedTransformInitializer(sitk.VersorRigid3DTransform(), exhale.ravel(), inhale.ravel())
    assert largest_gap(mapped(files["outputTransform"], exhale), mapped(expected, exhale)) < 1e-6
    (markup,) = json.loads(files["outputLandmarks"].read_text())["markups"]
    assert markup["coordinateSystem"] == "LPS"
    aligned = np.array([point["position"] for point in markup["controlPoints"]])
    assert largest_gap(aligned, mapped(expected.GetInverse(), inhale)) < 1e-6
    assert 0 < outcome.returned["residual"] <= np.sqrt(np.square(aligned - exhale).sum(1).mean()) + 1e-6

    command("align", fixed, moving, "--paired", "-o", tmp_path / "command")
    assert (aligned == np.loadtxt(tmp_path / "command" / "aligned.fcsv", delimiter=",", usecols=(1, 2, 3))).all()


def test_landmarks_pair_by_name_unless_order_is_asked_for(slicer: Driver, tmp_path: Path) -> None:
    points = np.random.default_rng(0).uniform(-50, 50, (6, 3))
    moving = fiducials(tmp_path / "moving.fcsv", points + 5)
    lines = moving.read_text().splitlines(keepends=True)
    moving.write_text("".join(lines[:3] + lines[:2:-1]))
    given = {"fixedLandmarks": fiducials(tmp_path / "fixed.fcsv", points), "movingLandmarks": moving}
    found = slicer.run("CudaAlignLandmarks", **given, outputTransform=NEW).files["outputTransform"]
    assert largest_gap(mapped(found, points), points + 5) < 1e-6
    found = slicer.run("CudaAlignLandmarks", **given, outputTransform=NEW, pairing="byOrder").files["outputTransform"]
    assert largest_gap(mapped(found, points), points + 5) > 10


def test_landmarks_deform(slicer: Driver, tmp_path: Path) -> None:
    exhale, inhale = lung("exhale"), lung("inhale")
    given = {"fixedLandmarks": fiducials(tmp_path / "fixed.fcsv", exhale), "outputTransform": NEW}
    given["movingLandmarks"] = fiducials(tmp_path / "moving.fcsv", inhale)
    gaps = {}
    for motion in ("affine", "deformable"):
        found = slicer.run("CudaAlignLandmarks", **given, transformType=motion).files["outputTransform"]
        gaps[motion] = np.linalg.norm(mapped(found, exhale) - inhale, axis=1).mean()
    assert gaps["deformable"] < gaps["affine"] / 2


def test_a_surface_from_a_far_pose(slicer: Driver, liver: Path, tmp_path: Path) -> None:
    points = model_points(liver)[::10]
    fixed, moving = (
        model(tmp_path / "fixed.vtk", points, "RAS"),
        model(tmp_path / "moving.vtk", mapped(POSE, points)[::-1]),
    )
    outputs = dict.fromkeys(("outputTransform", "outputModel", "overlay", "report"), NEW)
    outcome = slicer.run("CudaAlignSurfaces", fixedModel=fixed, movingModel=moving, **outputs)
    files = outcome.files
    assert (outcome.returned["verdict"], outcome.err) == ("aligned", "")
    assert largest_gap(mapped(files["outputTransform"], points), mapped(POSE, points)) < 0.1
    assert largest_gap(model_points(files["outputModel"]), points[::-1]) < 0.1
    assert b"SPACE=LPS" in files["outputModel"].read_bytes()[:200]

    command("align", fixed, moving, "-o", tmp_path / "command")
    assert files["outputModel"].read_bytes() == (tmp_path / "command" / "aligned.vtk").read_bytes()
    assert files["overlay"].read_bytes() == (tmp_path / "command" / "overlay.png").read_bytes()


def test_probed_points_onto_a_model_from_an_initial_transform(slicer: Driver, liver: Path, tmp_path: Path) -> None:
    points = model_points(liver)[::50]
    start = sitk.Euler3DTransform(POSE)
    start.SetTranslation((42, -23, 29))
    given = {"movingLandmarks": fiducials(tmp_path / "probe.fcsv", mapped(POSE, points)), "initialTransform": start}
    outputs = {"outputTransform": NEW, "outputLandmarks": tmp_path / "probe.mrk.json"}
    files = slicer.run("CudaAlignLandmarks", fixedModel=liver, **given, **outputs).files
    assert largest_gap(mapped(files["outputTransform"], points), mapped(POSE, points)) < 0.5
    assert '"label": "P-7"' in files["outputLandmarks"].read_text()


def test_unrelated_points_are_doubtful_and_loaded(slicer: Driver, tmp_path: Path) -> None:
    first, second = np.random.default_rng(4).normal(0, 30, (2, 40, 3))
    given = {"fixedLandmarks": fiducials(tmp_path / "a.fcsv", first), "outputTransform": NEW}
    outcome = slicer.run("CudaAlignLandmarks", movingLandmarks=fiducials(tmp_path / "b.fcsv", second), **given)
    assert outcome.returned["verdict"] == "doubtful" and outcome.returned["reasons"] in outcome.err
    assert outcome.files["outputTransform"].exists()


@pytest.mark.parametrize(("related", "status"), [(True, 0), (False, 3)])
def test_a_script_learns_of_doubt_from_the_status(slicer: Driver, tmp_path: Path, related: bool, status: int) -> None:
    first, second = np.random.default_rng(4).normal(0, 30, (2, 40, 3))
    words = [slicer.folder / "CudaAlignLandmarks", "--outputTransform", tmp_path / "found.h5"]
    words += ["--fixedLandmarks", fiducials(tmp_path / "a.fcsv", first)]
    words += ["--movingLandmarks", fiducials(tmp_path / "b.fcsv", first + 5 if related else second)]
    assert subprocess.run(words, env=os.environ | slicer.env, check=False).returncode == status
    assert (tmp_path / "found.h5").exists()


def test_contradictions_are_refused(slicer: Driver, tmp_path: Path) -> None:
    points = fiducials(tmp_path / "points.fcsv", np.random.default_rng(6).normal(0, 30, (9, 3)))
    usual = {"fixedLandmarks": points, "movingLandmarks": points, "outputTransform": NEW}
    cases: list[tuple[dict[str, Any], str]] = [
        ({"fixedModel": tmp_path / "model.vtk"}, "--fixedModel"),
        ({"fixedLandmarks": None}, "--fixedLandmarks"),
        ({"initialTransform": POSE}, "--initialTransform"),
        ({"transformType": "deformable", "outputTransform": tmp_path / "warp.mat"}, "--outputTransform"),
    ]
    for given, named in cases:
        assert named in slicer.refusal("CudaAlignLandmarks", **usual | given)
