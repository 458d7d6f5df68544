"""Result folders, overlays, and the transforms that other programs write."""

import json
import pickle
from pathlib import Path
from typing import Any

import cudafilters as cf
import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from support import PLANE, PLANE_MOTION, scene

FLIP = np.array([-1.0, -1.0, 1.0])
LINEAR, SHIFT = np.array([[1.0, 0.1, 0.0], [-0.1, 1.0, 0.05], [0.0, 0.0, 0.9]]), np.array([3.0, -4.0, 5.0])  # In LPS.
POINT = np.array([10.0, 20.0, 30.0])
PLACES = np.moveaxis(np.indices((11, 11, 11)), 0, -1) * 12.0 - 60
IN_RAS = (PLACES * FLIP @ LINEAR.T + SHIFT) * FLIP
CORNERS = np.array([[1.0, 2, 3], [10, 2, 3], [1, 20, 3], [1, 2, 30]])


def quick_register(fixed: Any, moving: Any) -> cf.Registration:
    return cf.register(fixed, moving, initial=PLANE_MOTION, iterations=0)


def test_saving_replaces_all_of_an_earlier_result_and_keeps_modes(tmp_path: Path) -> None:
    quick_register(scene(PLANE), scene(PLANE, PLANE_MOTION)).save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "transform.h5").chmod(0o600)
    cf.align(CORNERS, CORNERS + 1, paired=True).save(tmp_path)
    listed = {entry["name"]: entry["bytes"] for entry in json.loads((tmp_path / "report.json").read_text())["outputs"]}
    assert set(listed) == {"aligned.csv", "inverse.h5", "overlay.png", "transform.h5"}
    others = set(tmp_path.iterdir()) - {tmp_path / "notes.txt", tmp_path / "report.json"}
    assert listed == {file.name: file.stat().st_size for file in others}
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert (tmp_path / "transform.h5").stat().st_mode & 0o777 == 0o600


def test_the_overlay_shows_the_inputs_as_they_were() -> None:
    fixed, moving = scene(PLANE), scene(PLANE, PLANE_MOTION)
    expected = quick_register(fixed, moving).picture
    result = quick_register(fixed, moving)
    fixed.array[...] = 0
    moving.array[...] = moving.array[::-1]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).picture, expected)


@pytest.mark.parametrize("shape", [(62, 66, 70, 3), (9, 8, 2)])
def test_simpleitk_reads_a_compressed_field_to_the_bit(tmp_path: Path, shape: tuple[int, ...]) -> None:
    vectors = np.random.default_rng(3).integers(-8, 8, shape).astype(np.float32) / 4
    image = sitk.GetImageFromArray(vectors, isVector=True)
    image.SetOrigin((3, -2, 1)[: shape[-1]])
    cf.Transform([image, np.eye(len(shape))]).save(tmp_path / "warp.h5")
    assert (tmp_path / "warp.h5").stat().st_size < vectors.nbytes / 2 + 30000
    stored = sitk.CompositeTransform(sitk.ReadTransform(tmp_path / "warp.h5")).GetNthTransform(1)
    assert stored.GetDisplacementField().GetOrigin() == image.GetOrigin()
    np.testing.assert_array_equal(sitk.GetArrayFromImage(stored.GetDisplacementField()), vectors)


def field(vectors: Any, **header: Any) -> Any:
    affine = np.diag([12.0, 12, 12, 1])
    affine[:3, 3] = -60
    image = nibabel.Nifti1Image(vectors[:, :, :, None].astype(np.float32), affine)
    for key, value in ({"intent_code": 1007} | header).items():
        image.header[key] = value
    return image


@pytest.mark.parametrize(
    "image",
    [
        field((IN_RAS - PLACES) * FLIP),
        field(IN_RAS - PLACES, intent_name="NREG_TRANS", intent_p1=1),
        field(IN_RAS, intent_name="NREG_TRANS"),
        field(IN_RAS, intent_name="Mapping"),
        field(IN_RAS, intent_code=0, descrip="Deformation"),
    ],
    ids=["ANTs", "NiftyReg's displacements", "NiftyReg's positions", "SPM's mapping", "SPM's segmentation"],
)
def test_a_field_means_what_its_program_meant(image: Any, command: Any) -> None:
    image.to_filename("field.nii.gz")
    np.savetxt("point.txt", [POINT])
    command("transform-points", "point.txt", "--transform", "field.nii.gz", "-o", "moved.txt")
    np.testing.assert_allclose(np.loadtxt("moved.txt"), LINEAR @ POINT + SHIFT, atol=1e-4)
    for given in ["field.nii.gz", image] + [sitk.ReadImage("field.nii.gz")] * bool(image.header["intent_code"]):
        np.testing.assert_allclose(cf.Transform(given)(POINT), LINEAR @ POINT + SHIFT, atol=1e-4)


def test_slicers_modelling_field_stands_for_its_inverse(tmp_path: Path) -> None:
    image = sitk.GetImageFromArray((PLACES @ LINEAR.T + SHIFT - PLACES).transpose(2, 1, 0, 3), isVector=True)
    image.SetSpacing((12, 12, 12))
    image.SetOrigin((-60, -60, -60))
    image.SetMetaData("displacement field type", "modeling")
    sitk.WriteImage(image, tmp_path / "field.nrrd")
    for given in (tmp_path / "field.nrrd", image):
        np.testing.assert_allclose(cf.Transform(given)(LINEAR @ POINT + SHIFT), POINT, atol=0.05)


def test_other_programs_files_are_refused_by_name(tmp_path: Path) -> None:
    field(IN_RAS, intent_name="NREG_TRANS", intent_p1=2).to_filename(tmp_path / "cpp.nii")
    field(IN_RAS).to_filename(tmp_path / "bare.nii")
    (tmp_path / "a.xfm").write_text("MNI Transform File\nTransform_Type = Linear;\n")
    (tmp_path / "elastix.txt").write_text('(Transform "AffineTransform")\n')
    np.savetxt(tmp_path / "flirt.mat", np.eye(4))
    cf.Transform(field(IN_RAS - PLACES)).save(tmp_path / "inverted.h5")
    stored = (tmp_path / "inverted.h5").read_bytes()
    (tmp_path / "inverted.h5").write_bytes(stored.replace(b"DisplacementField", b"InverseDisplField"))
    names = {
        "cpp.nii": "NiftyReg",
        "bare.nii": "positions in RAS",
        "a.xfm": "MNI",
        "elastix.txt": "elastix parameter",
        "flirt.mat": "FSL",
        "inverted.h5": "Slicer has inverted",
    }
    for name, words in names.items():
        with pytest.raises(cf.InputError, match=words):
            cf.Transform(tmp_path / name)
    with pytest.raises(cf.InputError, match="end it with"):
        cf.Transform(np.eye(4)).save(tmp_path / "b.xfm")


def test_what_each_release_wrote_still_gives_its_warped_image(data: Path) -> None:
    reports = sorted(data.glob("released/*/*/report.json"))
    assert len(reports) >= 3
    for report in reports:
        fixed, moving = (
            report.parents[1] / json.loads(report.read_text())[role]["name"] for role in ("fixed", "moving")
        )
        again = cf.resample(moving, fixed, report.with_name("transform.h5"), interpolation="linear")
        stored = nibabel.load(report.with_name("warped.nii.gz")).get_fdata().T
        np.testing.assert_allclose(sitk.GetArrayFromImage(again), stored, rtol=0, atol=1e-5 * stored.max())
