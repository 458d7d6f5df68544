"""One table of files, through the package's reader and the command's, and what outputs keep of their headers."""

import json
import os
import re
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cudafilters as cf
import dicom_table
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from file_table import OBLIQUE, RAS, TABLE, VOLUME, Read, Refused, nifti, sheared
from scipy import ndimage
from support import noise, rigid

Command = Callable[..., None]
TEMPLATES = Path("/usr/share/mricron/templates")


def run(*arguments: Any) -> subprocess.CompletedProcess[str]:
    words = [os.environ["CUDAFILTERS_COMMAND"], *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def place_of(image: Any) -> Any:
    axes, place = image.GetDimension(), np.eye(4)
    spatial = slice(min(axes, 3))
    place[spatial, spatial] = np.reshape(image.GetDirection(), (axes, axes))[:3, :3] * image.GetSpacing()[:3]
    place[spatial, 3] = image.GetOrigin()[:3]
    return place


def assert_is(image: Any, expected: Read) -> None:
    np.testing.assert_array_equal(sitk.GetArrayFromImage(image), expected.voxels, strict=True)
    np.testing.assert_allclose(place_of(image), expected.place, rtol=1e-6, atol=1e-5 * np.abs(expected.place[:3]).max())
    if expected.seconds is not None:
        assert image.GetSpacing()[3] == pytest.approx(expected.seconds)


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize("name", TABLE)
def test_both_readers(name: str, tmp_path: Path) -> None:
    (tmp_path / "in").mkdir()
    expected = TABLE[name](tmp_path / "in")
    output = "out.mha" if name == "nifti_tensors" else "out.nrrd"  # SimpleITK lacks NRRD's tensors.
    outcome = run("resample", expected.path, "--interpolation", "nearest", "-o", output)
    if isinstance(expected, Refused):
        with pytest.raises(cf.InputError) as refusal:
            cf.read_image(expected.path)
        assert outcome.returncode == 2
        assert expected.words in outcome.stderr and expected.words in str(refusal.value)
        assert "damaged" not in outcome.stderr or re.search("truncated|corrupt|claims|damaged", expected.words)
        if "could not be decoded" not in outcome.stderr:  # The two builds of ITK have their own words.
            assert outcome.stderr == f"cudafilters: {refusal.value}\n"
        return
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", cf.InputNote)
        assert_is(cf.read_image(expected.path), expected)
    assert (outcome.returncode, outcome.stderr) == (0, "".join(f"cudafilters: {note.message}\n" for note in notes))
    assert expected.note in outcome.stderr and len(notes) == bool(expected.note)
    assert_is(sitk.ReadImage(output), expected)


@pytest.mark.parametrize("name", [name for name in TABLE if name.startswith(("nifti_forms", "nifti_co", "nifti_sc"))])
@pytest.mark.filterwarnings("ignore::cudafilters.InputNote")
def test_a_path_and_its_nibabel_image_are_one(name: str, tmp_path: Path) -> None:
    expected = TABLE[name](tmp_path)
    assert isinstance(expected, Read)
    loaded = nibabel.load(expected.path)
    for image in (expected.path, loaded, cf.resample(loaded, interpolation="nearest")):
        cf.write_image(image, tmp_path / "out.nii")
        assert_is(cf.read_image(tmp_path / "out.nii"), expected)
    if expected.voxels.shape == VOLUME.shape and "second" not in name:
        try:
            as_in_itk = np.allclose(place_of(sitk.ReadImage(expected.path)), expected.place, atol=1e-3)
        except RuntimeError:
            as_in_itk = False
        assert as_in_itk == (not expected.note)


@pytest.fixture(params=["command", "path", "nibabel"])
def resample(request: pytest.FixtureRequest, command: Command) -> Callable[..., str]:
    """Resamples a file to a file in each front end, and returns what that said."""

    def by_command(source: Any, target: str, **options: Any) -> str:
        outcome = run("resample", source, "-o", target, *(f"--{key}={value}" for key, value in options.items()))
        assert outcome.returncode == 0, outcome.stderr
        return outcome.stderr

    def by_package(source: Any, target: str, **options: Any) -> str:
        as_nibabel = request.param == "nibabel"
        if as_nibabel and not (".nii" in str(source) and ".nii" in target and not Path("a.bvec").exists()):
            pytest.skip("nibabel has no such image.")
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", cf.InputNote)
            result = cf.resample(nibabel.load(source) if as_nibabel else source, **options)
            result.to_filename(target) if as_nibabel else cf.write_image(result, target)
        return " ".join(str(note.message) for note in notes)

    return by_command if request.param == "command" else by_package


def test_outputs_keep_nothing_that_may_name_the_patient(resample: Callable[..., str]) -> None:
    image = nibabel.Nifti1Image(noise((7, 6, 5)), np.eye(4))
    image.header["db_name"] = image.header["aux_file"] = b"DOE^JANE"
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"DOE^JANE"))
    image.to_filename("a.nii")
    resample("a.nii", "b.nii")
    assert b"DOE" not in Path("b.nii").read_bytes()


def test_a_slice_keeps_its_height_and_thickness(resample: Callable[..., str]) -> None:
    affine = nibabel.affines.from_matvec(np.diag([1, 2, 5]), [10, 20, 40])
    nibabel.Nifti1Image(noise((7, 6)), affine).to_filename("a.nii")
    resample("a.nii", "b.nii")
    np.testing.assert_allclose(nibabel.load("b.nii").affine, affine)


def test_nan_does_not_spread_over_an_images_own_oblique_grid(resample: Callable[..., str]) -> None:
    voxels = noise((17, 16, 15))
    voxels[voxels < np.median(voxels)] = np.nan
    resample(nifti(Path("a.nii"), voxels, sform=OBLIQUE), "b.nii")
    np.testing.assert_allclose(nibabel.load("b.nii").get_fdata(), voxels, rtol=1e-5)


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize(("kept", "written"), [("a.mhd", "a.nhdr"), ("a.nii.gz", "a.nii")])
def test_an_output_spares_the_parts_of_another_image(kept: str, written: str) -> None:
    nifti(Path("b.nii"), noise((7, 6, 5, 4)))
    Path("b.bval").write_text(BVAL)
    Path("b.bvec").write_text(BVEC)
    for _ in range(2):
        cf.write_image(cf.read_image("b.nii"), kept)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    if written == "a.nii":
        assert "would replace a part of" in run("resample", "b.nii", "-o", written).stderr
    with pytest.raises(cf.InputError, match="would replace a part of"):
        cf.write_image(cf.read_image("b.nii") if written == "a.nii" else sitk.Image(4, 4, sitk.sitkUInt8), written)
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_outputs_keep_the_space_timing_and_intent(resample: Callable[..., str]) -> None:
    kept = {"intent_code": 3, "intent_p1": 17, "intent_name": b"t", "toffset": 250, "slice_code": 3, "dim_info": 48}
    kept |= {"slice_end": 4, "slice_duration": 50, "xyzt_units": 2 + 16, "sform_code": 3, "qform_code": 1}
    source = nifti(Path("a.nii"), noise((7, 6, 5, 3)), pixdim=[1, 2, 2.5, 3, 800, 1, 1, 1], **kept)
    resample(source, "b.nii.gz")
    header = nibabel.load("b.nii.gz").header
    assert {key: header[key] for key in kept} == kept and header["pixdim"][4] == 800
    resample(source, "c.nii", reference=nifti(Path("mni.nii"), VOLUME, sform_code=4, qform_code=4))
    header = nibabel.load("c.nii").header
    assert [header[key] for key in ("sform_code", "qform_code", "intent_code", "slice_code")] == [4, 4, 3, 0]


def test_a_sheared_grid_is_held_in_the_sform(resample: Callable[..., str]) -> None:
    resample(nifti(Path("a.nii"), sform=sheared(0.8)), "b.nii")
    np.testing.assert_allclose(nibabel.load("b.nii").affine, sheared(0.8), atol=1e-5)
    assert nibabel.load("b.nii").header["qform_code"] == 0


@pytest.mark.parametrize("degrees", [0, 30, 150, 180, 260])
@pytest.mark.parametrize("axis", [(1, 0.1, 0), (0, 1, 0.2), (0.3, 0, 1)])
def test_the_qform_of_an_output_is_its_sform(degrees: float, axis: Any, tmp_path: Path) -> None:
    for mirror in (1, -1):
        direction = rigid(degrees, (0, 0, 0), axis)[:3, :3] * (1, mirror, 1)
        image = cf.Image(VOLUME, (2, 3, 4), (5, 6, 7), direction)
        cf.write_image(image, tmp_path / "a.nii")
        header = nibabel.load(tmp_path / "a.nii").header
        for form in (header.get_sform(), header.get_qform()):
            np.testing.assert_allclose(RAS @ form, image.grid.index_to_physical(), atol=2e-3)


@pytest.mark.filterwarnings("ignore::cudafilters.InputNote", "ignore::cudafilters.DoubtfulAlignment")
def test_a_registration_reports_the_notes_and_keeps_the_fixed_space(command: Command) -> None:
    blobs = ndimage.gaussian_filter(noise((20, 20, 20)), 2)
    fixed = nifti(Path("fixed.nii"), blobs, sform_code=4, qform_code=4)
    moving = nifti(Path("moving.nii"), blobs, qform=rigid(0, (9, 0, 0)) @ OBLIQUE, sform_code=2)
    outcome = run("register", fixed, moving, "--initial", "header", "--iterations", 0, "-o", "command")
    cf.register(fixed, moving, initial="header", iterations=0).save("python")
    for folder in (Path("command"), Path("python")):
        report = json.loads((folder / "report.json").read_text())
        (note,) = report["moving"]["notes"]
        assert "up to 9 mm" in note and note in outcome.stderr and report["fixed"]["notes"] == []
        assert nibabel.load(folder / "warped.nii.gz").header["sform_code"] == 4


def regions(count: int) -> Any:
    """Cells around random seeds."""
    seeds = np.ones((24, 28, 32), bool)
    seeds.flat[np.random.default_rng(0).choice(seeds.size, count, replace=False)] = False
    nearest = np.ravel_multi_index(ndimage.distance_transform_edt(seeds, return_indices=True)[1], seeds.shape)
    return np.unique(nearest, return_inverse=True)[1].reshape(seeds.shape)


def speck() -> Any:
    mask = np.zeros((40, 40, 40), np.uint8)
    mask[3:5, 30:32, 7:9] = 255
    return mask


SMOOTH = ndimage.gaussian_filter(noise((24, 28, 32)), 5)
CONTENTS = {
    "three tissues": (np.digitize(SMOOTH, np.quantile(SMOOTH, [0.3, 0.5, 0.7])).astype("u1"), True),
    "parcels as floats": (regions(90).astype("f4"), True),
    "sparse labels": (1000 * regions(20).astype("i4"), True),
    "a speck": (speck(), True),
    "a scan of 8 bits": ((40 * (regions(5) + 1) + noise(SMOOTH.shape) / 20).astype("u1"), False),
    "a stripped scan": (np.where(regions(9) == 4, 100 + noise(SMOOTH.shape) / 10, 0).astype("u1"), False),
    "a smooth scan": ((30 * (SMOOTH - SMOOTH.min()) / np.ptp(SMOOTH)).astype("u1"), False),
    "a CT phantom": (np.choose(regions(3), [-1000, 40, 700]).astype("i2"), False),
    "probabilities": (regions(5).astype("f4") / 5, False),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_a_label_map_is_known_by_its_values(name: str, resample: Callable[..., str]) -> None:
    array, is_labels = CONTENTS[name]
    said = resample(nifti(Path("a.nii"), array), "b.nii", spacing=1.7)
    resample("a.nii", "c.nii", spacing=1.7, interpolation="label" if is_labels else "linear")
    np.testing.assert_array_equal(nibabel.load("b.nii").dataobj, nibabel.load("c.nii").dataobj)
    assert ("label interpolation" in said) == is_labels


def test_a_ct_of_soft_tissue_alone_fills_with_air(resample: Callable[..., str], tmp_path: Path) -> None:
    sitk.WriteTransform(sitk.TranslationTransform(3, (500, 0, 0)), "away.tfm")
    for modality, fill in (("CT", -1000), ("MR", 0)):
        folder = dicom_table.series(tmp_path, dicom_table.STACK.astype("i2"), Modality=modality)
        resample(folder, "out.nrrd", transform="away.tfm")
        assert (sitk.GetArrayFromImage(sitk.ReadImage("out.nrrd")) == fill).all()


GRADIENTS = np.array([[0, 0, 0], [1, 0, 0], [0, 0.6, 0.8], [0.3, -0.4, 0]])
TURN = rigid(40, (0, 0, 0))[:3, :3]


def gradients_in_lps(path: str) -> Any:
    """Each as long as the root of its b-value."""
    if ".nii" in path:
        axes = (RAS @ nibabel.load(path).affine)[:3, :3]
        axes = axes / np.linalg.norm(axes, axis=0) * (-np.sign(np.linalg.det(axes)), 1, 1)
        return (axes @ np.loadtxt(path[0] + ".bvec") * np.sqrt(np.loadtxt(path[0] + ".bval"))).T
    lines = Path(path).read_text().splitlines()
    assert {"NRRD0005", "space: left-posterior-superior", "modality:=DWMRI"} <= set(lines)
    (frame,) = (line[18:].translate(str.maketrans("(),", "   ")) for line in lines if "measurement frame: " in line)
    image = sitk.ReadImage(path)
    stored = [image.GetMetaData(f"DWMRI_gradient_{index:04}").split() for index in range(4)]
    scale = np.sqrt(float(image.GetMetaData("DWMRI_b-value")))
    return scale * np.array(stored, float) @ np.array(frame.split(), float).reshape(3, 3)


@pytest.mark.parametrize(
    ("source", "target"), [("a.nrrd", "b.nhdr"), ("a.nrrd", "b.nii.gz"), ("a.nii", "b.nii"), ("a.nii", "b.nhdr")]
)
def test_gradients_turn_with_the_image(source: str, target: str, resample: Callable[..., str]) -> None:
    if source == "a.nrrd":
        header = (
            "NRRD0005\ntype: float\ndimension: 4\nsizes: 4 7 6 5\nkinds: list domain domain domain\nendian: little\n"
        )
        header += "encoding: raw\nspace: right-anterior-superior\nspace directions: none (2,0,0) (0,2,0) (0,0,2)\n"
        header += "measurement frame: (0,1,0) (-1,0,0) (0,0,1)\nmodality:=DWMRI\nDWMRI_b-value:=900\n"
        header += "".join(f"DWMRI_gradient_{i:04}:={x} {y} {z}\n" for i, (x, y, z) in enumerate(GRADIENTS))
        Path(source).write_bytes(f"{header}\n".encode() + noise((5, 6, 7, 4)).tobytes())
        before = 30 * GRADIENTS @ np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) * (-1, -1, 1)
    else:
        nifti(Path(source), noise((7, 6, 5, 4)))
        np.savetxt("a.bvec", (GRADIENTS * [[1], [1], [1], [2]]).T)
        np.savetxt("a.bval", [[0, 900, 900, 225]])
        before = gradients_in_lps(source)
    sitk.WriteTransform(sitk.AffineTransform((1.1 * TURN).ravel().tolist(), (1, 2, 3)), "turn.tfm")
    reference = nifti(Path("grid.nii"), sform=np.diag([-2, 2, 2, 1]), qform_code=0)
    resample(source, "turned.mha", transform="turn.tfm", reference=reference)
    resample("turned.mha", target)
    # The transform takes the output's directions to the input's.
    np.testing.assert_allclose(gradients_in_lps(target) @ TURN.T, before, atol=1e-4)


BVAL, BVEC = "0 900 900 900\n", "0 1 0 0.3\n0 0 0.6 -0.4\n0 0 0.8 0\n"  # The last is weakened by its length.


@pytest.mark.parametrize(
    ("names", "values", "vectors", "encoding"),
    [
        ("data.bv{}", BVAL, BVEC, "ascii"),
        ("data.bv{}s", BVAL.replace(" ", "\r\n"), BVEC.replace(" ", ";").replace("\n", "\r"), "utf-8-sig"),
        ("bv{}s", BVAL, BVEC, "utf-16"),
        ("data.bv{}", f"# b\n{BVAL}", "# x y z\nnan -nan NaN\n1 0 0\n0 0.6 0.8\n0.3 -0.4 0", "ascii"),
    ],
    ids=["clean", "spreadsheet", "connectome", "numpy"],
)
def test_gradient_files_as_they_are_saved(
    names: str, values: str, vectors: str, encoding: str, command: Command
) -> None:
    nifti(Path("data.nii"), noise((7, 6, 5, 4)))
    Path(names.format("al")).write_bytes(values.encode(encoding))
    Path(names.format("ec")).write_bytes(vectors.encode(encoding))
    for _ in range(2):
        command("resample", "data.nii", "-o", "b.nhdr")
        command("resample", "b.nhdr", "-o", "b.nii")
    cf.write_image("data.nii", "c.nhdr")
    cf.write_image("c.nhdr", "c.nii")
    np.testing.assert_allclose(np.linalg.norm(gradients_in_lps("b.nhdr"), axis=1), [0, 30, 30, 15], atol=1e-6)
    for stem in "bc":
        np.testing.assert_allclose(nibabel.load(f"{stem}.nii").dataobj, nibabel.load("data.nii").dataobj, atol=1e-3)
        np.testing.assert_allclose(np.loadtxt(f"{stem}.bvec").T, GRADIENTS, atol=1e-6)
        np.testing.assert_array_equal(np.loadtxt(f"{stem}.bval"), [0, 900, 900, 900])
    assert "would replace an input" in run("resample", "data.nii", "--reference", "b.nii", "-o", "b.nii.gz").stderr


def test_gradients_turn_with_a_pose_that_was_composed_into_a_field(
    resample: Callable[..., str], command: Command
) -> None:
    nifti(Path("a.nii"), noise((7, 6, 5, 4)))
    Path("a.bval").write_text(BVAL)
    Path("a.bvec").write_text(BVEC)
    sitk.WriteTransform(sitk.AffineTransform(TURN.ravel().tolist(), (1, 2, 3)), "turn.tfm")
    command("compose", "--transform", "turn.tfm", "--reference", "a.nii", "-o", "field.nii")
    resample("a.nii", "b.nii", transform="field.nii")
    np.testing.assert_allclose(gradients_in_lps("b.nii") @ TURN.T, gradients_in_lps("a.nii"), atol=1e-3)


def test_a_dicom_series_keeps_its_gradients(resample: Callable[..., str], tmp_path: Path) -> None:
    for index, (b, direction) in enumerate(zip([0, 900, 900, 225], GRADIENTS * [[1], [1], [1], [2]], strict=True)):
        fields = {"DiffusionBValue": b, "DiffusionGradientOrientation": direction.tolist(), "AcquisitionNumber": index}
        dicom_table.series(tmp_path, prefix=f"_{index}", **fields)
    resample("dicom", "b.nii")
    np.testing.assert_allclose(gradients_in_lps("b.nii"), 30 * GRADIENTS, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "words"), [("a.dcm", "Secondary Capture"), ("95%dose.nhdr", "'%'"), ("5%.mhd", "'%'")]
)
def test_an_output_that_would_be_of_no_use_is_refused(name: str, words: str, command: Command) -> None:
    source = nifti(Path("a.nii"), VOLUME.astype("u2"))
    outcome = run("resample", source, "-o", name)
    with pytest.raises(cf.InputError, match=words) as refusal:
        cf.write_image(source, name)
    assert (outcome.returncode, outcome.stderr, os.listdir()) == (2, f"cudafilters: {refusal.value}\n", ["a.nii"])


@pytest.mark.filterwarnings("ignore::cudafilters.InputNote")
def test_minc_is_written_in_ras(resample: Callable[..., str]) -> None:
    resample(nifti(Path("a.nii"), VOLUME.T.astype("f4")), "b.mnc")
    np.testing.assert_allclose(place_of(sitk.ReadImage("b.mnc")), OBLIQUE, atol=1e-4)


def test_the_dose_of_pydicom(resample: Callable[..., str]) -> None:
    resample(Path(pydicom.__file__).parent / "data/test_files/rtdose.dcm", "dose.nii")
    assert nibabel.load("dose.nii").get_fdata().max() == pytest.approx(1.254)


@pytest.mark.parametrize("name", ["HarvardOxford-cort-maxprob-thr0-1mm", "JHU-WhiteMatter-labels-1mm"])
def test_an_atlas_lands_where_nibabel_puts_it(name: str, resample: Callable[..., str], data: Path) -> None:
    if not TEMPLATES.is_dir():
        pytest.skip("mricron-data is not installed.")
    atlas, head = nibabel.load(TEMPLATES / f"{name}.nii.gz"), nibabel.load(TEMPLATES / "ch2.nii.gz")
    resample(atlas.get_filename(), "out.nii", reference=head.get_filename())
    to_atlas = np.linalg.solve(atlas.affine, head.affine)
    expected = ndimage.affine_transform(np.asarray(atlas.dataobj), to_atlas, output_shape=head.shape, order=0)
    np.testing.assert_array_equal(nibabel.load("out.nii").dataobj, expected)
