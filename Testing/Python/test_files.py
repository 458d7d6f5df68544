"""Files are read whole or refused, and written whole or not at all."""

import resource
import shutil
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from support import MOTION, PLANE, PLANE_MOTION, as_simpleitk, noise, scene

sitk = pytest.importorskip("SimpleITK")
nibabel = pytest.importorskip("nibabel")


def contents(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def result() -> cf.Registration:
    return cf.register(scene(PLANE), scene(PLANE, PLANE_MOTION))


@pytest.mark.parametrize("extension", ["nii", "nii.gz", "nrrd", "mha", "png", "vtk", "jpg", "dcm", "gipl"])
def test_a_truncated_file_is_refused_by_name(extension: str, tmp_path: Path) -> None:
    file = tmp_path / f"é scan.{extension}"
    array = noise((60, 70) if extension in ("png", "jpg", "dcm") else (8, 60, 70), np.uint8)
    cf.write_image(array, file)
    assert cf.read_image(file).GetNumberOfPixels() == array.size
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(cf.InputError, match="é scan.*given as moving"):
        cf.register(array, file)


@pytest.mark.parametrize(("name", "lost"), [("a.h5", 100), ("a.tfm", 30), ("a.mat", 4), ("a.mat", 50)])
def test_a_truncated_transform_is_refused(name: str, lost: int, tmp_path: Path) -> None:
    file = tmp_path / name
    cf.Transform(MOTION).save(file)
    np.testing.assert_allclose(cf.Transform(file).matrix, MOTION, atol=1e-12)
    file.write_bytes(file.read_bytes()[:-lost])
    with pytest.raises(cf.InputError, match=name):
        cf.Transform(file)


def test_a_transform_of_a_class_that_simpleitk_has_no_name_for(tmp_path: Path) -> None:
    file = tmp_path / "from_ants.txt"
    cf.Transform(MOTION).save(file)
    file.write_text(file.read_text().replace("AffineTransform", "MatrixOffsetTransformBase"))
    np.testing.assert_allclose(cf.Transform(file).matrix, MOTION, atol=1e-12)


def test_missing_foreign_and_corrupt_files_are_refused(tmp_path: Path) -> None:
    (tmp_path / "text.nii").write_text("not an image")
    cf.write_image(noise((20, 30, 40)), tmp_path / "flipped.nii.gz")
    stored = bytearray((tmp_path / "flipped.nii.gz").read_bytes())
    stored[len(stored) // 2] ^= 1
    (tmp_path / "flipped.nii.gz").write_bytes(stored)
    for name in ("absent.nii", "text.nii", "flipped.nii.gz", ""):
        with pytest.raises(cf.InputError, match=str(tmp_path / name)):
            cf.read_image(tmp_path / name)


def test_nifti_keeps_nan_and_reads_its_own_voxels(tmp_path: Path) -> None:
    array = noise((4, 5, 6))
    array[1, 2, 3], array[0, 0, 0] = np.nan, np.inf
    cf.write_image(array, tmp_path / "a.nii.gz")
    cf.write_image(np.zeros_like(array), tmp_path / "a.nii")
    np.testing.assert_array_equal(nibabel.load(tmp_path / "a.nii.gz").get_fdata().T, array)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(cf.read_image(tmp_path / "a.nii.gz")), array)


def test_dicom_folders(data: Path, tmp_path: Path) -> None:
    folder = data / "ordinary"
    image = cf.read_image(folder / "dicom_mr_sagittal")
    converted = sitk.ReadImage(folder / "nifti/dicom_mr_sagittal_by_dcm2niix.nii")
    assert (
        sitk.GetArrayFromImage(sitk.Resample(converted, image, interpolator=sitk.sitkNearestNeighbor))
        == sitk.GetArrayFromImage(image)
    ).all()
    with pytest.raises(cf.InputError, match="gantry tilt of 18.5"):
        cf.read_image(folder / "dicom_ct_gantry_tilt")
    for name in ("dicom_mr_sagittal", "dicom_ct_gantry_tilt"):
        shutil.copytree(folder / name, tmp_path / name, copy_function=shutil.copyfile)
        (tmp_path / name).chmod(0o700)
    with pytest.raises(cf.InputError, match="holds 2 DICOM series"):
        cf.read_image(tmp_path)
    assert cf.read_image(f"{tmp_path}@mr").IsSameImageGeometryAs(image)
    slices = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "dicom_mr_sagittal"))
    Path(slices[2]).unlink()
    with pytest.raises(cf.InputError, match="uneven steps"):
        cf.read_image(f"{tmp_path}@MR")


@pytest.mark.parametrize("limit", [100, 20_000, 100_000])
def test_a_full_disk_leaves_earlier_outputs_alone(result: cf.Registration, limit: int, tmp_path: Path) -> None:
    (tmp_path / "report.json").write_text("earlier")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        for folder in (tmp_path, tmp_path / "new" / "deeper"):
            with pytest.raises(cf.Error, match="could not be written"):
                result.save(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert contents(tmp_path) == {"report.json": b"earlier"}


def test_save_does_not_replace_an_input(tmp_path: Path) -> None:
    sitk.WriteImage(as_simpleitk(scene(PLANE)), tmp_path / "warped.nii.gz")
    before = contents(tmp_path)
    with pytest.raises(cf.InputError, match="would replace"):
        cf.register(scene(PLANE), tmp_path / "warped.nii.gz").save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a.unknown", "a.png", "a.jpg", "a.bmp"])
def test_a_format_that_cannot_hold_the_image_leaves_nothing(name: str, tmp_path: Path) -> None:
    with pytest.raises((cf.Error, cf.InputError)):
        cf.write_image(noise((4, 5, 6), np.uint8), tmp_path / name)
    assert contents(tmp_path) == {}


def test_bad_places_to_save_are_named(result: Any, tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    for folder in (3, "", tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises((TypeError, cf.InputError), match="folder"):
            result.save(folder)
