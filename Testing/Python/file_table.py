"""Image files of every kind, written by other libraries, each with what it has to be read as or refused with."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image
from support import noise, rigid

RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
OBLIQUE = rigid(14, (-40, -30, -20)) @ np.diag([2.0, 2.5, 3.0, 1.0])
UNITS = "units that it states"
VOLUME = noise((5, 6, 7), np.int16)


class Read(NamedTuple):
    path: Path | str
    voxels: Any
    """With the axes ([volume,] [z,] y, x [, component])."""
    place: Any = None
    """From indices to LPS millimetres."""
    note: str = ""
    seconds: float | None = None


class Refused(NamedTuple):
    path: Path | str
    words: str


Row = Callable[[Path], Read | Refused]
TABLE: dict[str, Row] = {}


def row(function: Any) -> Any:
    TABLE[function.__name__] = function
    return function


def rows(**variants: dict[str, Any]) -> Callable[[Any], Any]:
    def add(function: Any) -> Any:
        TABLE.update({f"{function.__name__}-{name}": partial(function, **given) for name, given in variants.items()})
        return function

    return add


def nifti(path: Path, array: Any = VOLUME.T, sform: Any = OBLIQUE, qform: Any = OBLIQUE, **header: Any) -> Path:
    image = header.pop("kind", nibabel.Nifti1Image)(array, None)
    image.header.set_qform(qform, header.pop("qform_code", 1))
    image.header.set_sform(sform, header.pop("sform_code", 1))
    for key, value in header.items():
        image.header[key] = value
    image.to_filename(path)
    return path


def patch(path: Path, offset: int, values: Any) -> None:
    content = bytearray(path.read_bytes())
    content[offset : offset + values.nbytes] = values.tobytes()
    path.write_bytes(content)


def sheared(amount: float) -> Any:
    shear = np.eye(4)
    shear[1, 2] = amount
    return OBLIQUE @ shear


@rows(
    agreeing={},
    coregistered={"sform": rigid(10, (12, -7, 5)) @ OBLIQUE, "sform_code": 2, "note": "mm from there"},
    scanner_sform={"sform": rigid(10, (12, -7, 5)) @ OBLIQUE},
    sheared={"sform": sheared(0.4), "note": "mm from there"},
    scaled={"sform": OBLIQUE @ np.diag([1.2, 1, 0.9, 1]), "note": "mm from there"},
    nearly_square={"sform": sheared(0.001), "qform_code": 0, "note": "refuse it"},
    qform_only={"sform": np.eye(4), "sform_code": 0},
    left_handed_qform={"qform": OBLIQUE @ np.diag([1, -1, 1, 1]), "sform_code": 0},
    half_turn_qform={"qform": np.diag([-2.0, -2, 3, 1]), "sform_code": 0},
    no_form={"sform_code": 0, "qform_code": 0, "note": "no sform or qform"},
    metres={"xyzt_units": 1},
    second_version={"kind": nibabel.Nifti2Image},
    pair={"kind": nibabel.Nifti1Pair, "name": "a.img"},
    packed_second_pair={"kind": nibabel.Nifti2Pair, "name": "a.hdr.gz"},
)
def nifti_forms(folder: Path, name: str = "a.nii.gz", note: str = "", **header: Any) -> Read:
    path = nifti(folder / name, **header)
    unit = 1e3 if "xyzt_units" in header else 1
    return Read(path, VOLUME, np.diag([-unit, -unit, unit, 1]) @ nibabel.load(path).affine, note)


@row
def nifti_in_microns_and_milliseconds(folder: Path) -> Read:
    series = noise((3, 5, 6, 7))
    form = np.diag([25.0, 25, 50, 1])
    path = nifti(folder / "a.nii", series.T, form, form, xyzt_units=3 + 16, pixdim=[1, 25, 25, 50, 800, 1, 1, 1])
    return Read(path, series, np.diag([-0.025, -0.025, 0.05, 1]), seconds=0.8)


@row
def nifti_big_endian(folder: Path) -> Read:
    nibabel.Nifti1Image(VOLUME.T, OBLIQUE, nibabel.Nifti1Header(endianness=">"), dtype=">i2").to_filename(
        folder / "a.nii"
    )
    return Read(folder / "a.nii", VOLUME, RAS @ OBLIQUE)


@row
def nifti_coronal_slice(folder: Path) -> Read:
    form = np.array([[2.0, 0, 0, 5], [0, 0, -1, 6], [0, 3, 0, 7], [0, 0, 0, 1]])
    return Read(nifti(folder / "a.nii", VOLUME[0].T, form, form), VOLUME[:1], RAS @ form)


@row
def analyze_with_an_origin(folder: Path) -> Read:
    image = nibabel.Spm2AnalyzeImage(VOLUME.T, None)
    image.header.set_zooms((2, 3, 4))
    image.header["origin"][:3] = (3, 2, 4)
    image.to_filename(folder / "a.img")
    return Read(folder / "a.hdr", VOLUME, RAS @ nibabel.load(folder / "a.img").affine, "no sform or qform")


@row
def analyze_beside_a_matrix_of_spm(folder: Path) -> Refused:
    nibabel.Spm2AnalyzeImage(VOLUME.T, OBLIQUE).to_filename(folder / "a.img")
    return Refused(folder / "a.img", ".mat file beside it")


@rows(int16={"dtype": np.int16}, float32={"dtype": np.float32}, in_ras={"dtype": np.float32, "intent": 1006})
def nifti_scaled_vectors(folder: Path, dtype: Any, intent: int = 1007) -> Read:
    vectors = noise((5, 6, 7, 3), dtype)
    path = nifti(folder / "a.nii", vectors.transpose(2, 1, 0, 3)[:, :, :, None], intent_code=intent)
    patch(path, 112, np.array([0.5, -3], "<f4"))
    signs = (-1, -1, 1) if intent == 1006 else 1
    return Read(path, (signs * (0.5 * vectors.astype(float) - 3)).astype(np.float32), RAS @ OBLIQUE)


@row
def nifti_colour(folder: Path) -> Read:
    colours = noise((5, 6, 7, 3), np.uint8)
    stored = colours.view([(channel, "u1") for channel in "RGB"])[..., 0]
    return Read(nifti(folder / "a.nii", stored.T), colours, RAS @ OBLIQUE)


@row
def nifti_tensors(folder: Path) -> Read:
    lower = noise((5, 6, 7, 6))
    path = nifti(folder / "a.nii", lower.transpose(2, 1, 0, 3)[:, :, :, None], intent_code=1005)
    return Read(path, lower[..., [0, 1, 3, 2, 4, 5]], RAS @ OBLIQUE)


@row
def nifti_of_bits(folder: Path) -> Refused:
    patch(nifti(folder / "a.nii"), 70, np.array([1], "<i2"))
    return Refused(folder / "a.nii", "NIfTI datatype 1")


@row
def nifti_that_claims_too_much(folder: Path) -> Refused:
    patch(nifti(folder / "a.nii"), 42, np.array([2000] * 3, "<i2"))
    return Refused(folder / "a.nii", "claims more than the file holds")


@row
def nifti_that_fails_its_checksum(folder: Path) -> Refused:
    packed = gzip.compress(nifti(folder / "b.nii").read_bytes())
    (folder / "a.nii.gz").write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    return Refused(folder / "a.nii.gz", "corrupt")


@row
def nifti_with_bytes_after_its_stream(folder: Path) -> Read:
    (folder / "a.nii.gz").write_bytes(gzip.compress(nifti(folder / "b.nii").read_bytes()) + b"signed")
    return Read(folder / "a.nii.gz", VOLUME, RAS @ OBLIQUE)


def nrrd(path: Path, fields: str) -> Path:
    header = f"NRRD0005\ntype: short\ndimension: 3\nsizes: 7 6 5\nendian: little\nencoding: raw\n{fields}\n\n"
    path.write_bytes(header.encode() + VOLUME.tobytes())
    return path


IN_SPACE = (
    "space: left-posterior-superior\nspace directions: (0,25,0) (-20,0,0) (0,0,50)\nspace origin: (100,200,300)\n"
)


@rows(microns={"unit": "microns", "mm": 1e-3}, micro_sign={"unit": "µm", "mm": 1e-3}, cm={"unit": "cm", "mm": 10})
def nrrd_units(folder: Path, unit: str, mm: float) -> Read:
    path = nrrd(folder / "a.nrrd", IN_SPACE + "space units:" + 3 * f' "{unit}"')
    place = np.array([[0, -20, 0, 100], [25, 0, 0, 200], [0, 0, 50, 300], [0, 0, 0, 1]])
    return Read(path, VOLUME, np.diag([mm, mm, mm, 1]) @ place, UNITS)


@row
def nrrd_with_units_of_its_axes(folder: Path) -> Read:
    return Read(
        nrrd(folder / "A.NRRD", 'spacings: 2 3 4\nunits: "cm" "cm" "mm"'), VOLUME, np.diag([20, 30, 4, 1]), UNITS
    )


@row
def nrrd_in_an_unknown_unit(folder: Path) -> Refused:
    return Refused(nrrd(folder / "a.nrrd", IN_SPACE + 'space units: "ell" "ell" "ell"'), "unknown unit 'ell'")


@row
def minc_is_ras(folder: Path) -> Read:
    image = sitk.GetImageFromArray(VOLUME.astype(np.float32))  # ITK stores its numbers as they are.
    image.SetSpacing((2, 3, 4))
    image.SetOrigin((10, 20, 30))
    sitk.WriteImage(image, folder / "a.mnc")
    place = np.array([[2, 0, 0, 10], [0, 3, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1]])
    return Read(folder / "a.mnc", VOLUME.astype(np.float32), RAS @ place, "MINC's RAS")


@row
def minc_1(folder: Path) -> Refused:
    (folder / "a.mnc").write_bytes(b"CDF\x01" + bytes(28))
    return Refused(folder / "a.mnc", "mincconvert -2")


@rows(mm={"unit": "mm", "mm": 1}, escaped_microns={"unit": "\\u00B5m", "mm": 1e-3})
def imagej_stack(folder: Path, unit: str, mm: float) -> Read:
    stated = {"axes": "ZYX", "spacing": 2, "unit": unit.replace("\\", "%")}  # Some releases of tifffile escape it.
    tifffile.imwrite(folder / "a.tif", VOLUME.astype("u2"), imagej=True, resolution=(2, 4), metadata=stated)
    (folder / "a.tif").write_bytes((folder / "a.tif").read_bytes().replace(b"unit=%", b"unit=\\"))
    return Read(folder / "a.tif", VOLUME.astype("u2"), np.diag([0.5 * mm, 0.25 * mm, 2 * mm, 1]), UNITS)


@row
def imagej_hyperstack(folder: Path) -> Read:
    stack = noise((3, 5, 2, 6, 7), np.uint16)
    stated = {"axes": "TZCYX", "spacing": 4, "unit": "um", "finterval": 1.5}
    tifffile.imwrite(folder / "a.tif", stack, imagej=True, resolution=(2, 2), metadata=stated)
    return Read(folder / "a.tif", np.moveaxis(stack, 2, -1), np.diag([5e-4, 5e-4, 4e-3, 1]), UNITS, 1.5)


@rows(classic={}, tiled={"tile": (16, 16)}, big={"bigtiff": True, "byteorder": ">"})
def ome_stack(folder: Path, **options: Any) -> Read:
    stack = noise((2, 5, 6, 7), np.uint16)
    stated = {"axes": "CZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm", "PhysicalSizeZ": 2}
    tifffile.imwrite(folder / "a.ome.tif", stack, metadata=stated, **options)
    return Read(folder / "a.ome.tif", np.moveaxis(stack, 0, -1), np.diag([5e-4, 2.5e-4, 2e-3, 1]), UNITS)


@rows(
    words={"dtype": "u2", "shape": (37, 50)},
    packed_stack={"dtype": "i2", "shape": (5, 37, 50), "compression": "zlib", "predictor": True, "byteorder": ">"},
    floats={"dtype": "f4", "shape": (32, 16)},
    grey={"dtype": "u1", "shape": (9, 70)},
    colour={"dtype": "u2", "shape": (37, 50, 3), "photometric": "rgb"},
)
def tiff_in_tiles(folder: Path, dtype: str, shape: tuple[int, ...], **options: Any) -> Read:
    values = noise(shape, dtype)
    tifffile.imwrite(folder / "a.tif", values, tile=(32, 16), **options)
    return Read(folder / "a.tif", values, np.eye(4))


@row
def tiff_of_deep_colours_apart(folder: Path) -> Refused:
    tifffile.imwrite(folder / "a.tif", noise((3, 6, 7), np.uint16), photometric="rgb", planarconfig="separate")
    return Refused(folder / "a.tif", "only 8 bits")


@row
def ome_of_two_series(folder: Path) -> Refused:
    with tifffile.TiffWriter(folder / "a.ome.tif") as file:
        for _ in range(2):
            file.write(VOLUME, metadata={"axes": "ZYX"})
    return Refused(folder / "a.ome.tif", "5 planes but has 10 pages")


@row
def tiff_of_unequal_pages(folder: Path) -> Refused:
    pages = [Image.fromarray(noise((side, side), np.uint8)) for side in (8, 16)]
    pages[0].save(folder / "a.tif", save_all=True, append_images=pages[1:])
    return Refused(folder / "a.tif", "pages of different sizes")


def cut_short(name: str, lost: int, packed: bool, folder: Path) -> Refused:
    flat = name.endswith(("png", "jpg", "bmp", "dcm"))
    sitk.WriteImage(sitk.GetImageFromArray(noise((60, 70) if flat else (4, 60, 70), np.uint8)), folder / name, packed)
    data = next((file for file in folder.iterdir() if file.suffix in (".raw", ".zraw", ".img")), folder / name)
    data.write_bytes(data.read_bytes()[:-lost])
    return Refused(folder / name, "truncated")


for _ending in [
    "nii",
    "nii.gz",
    "hdr",
    "nrrd",
    "nhdr",
    "mha",
    "mhd",
    "tif",
    "png",
    "jpg",
    "bmp",
    "dcm",
    "gipl",
    "gipl.gz",
    "vtk",
    "mrc",
    "mnc",
    "h5",
]:
    for _lost in (20, 900):
        TABLE[f"cut_short-{_ending}-{_lost}"] = partial(cut_short, f"a.{_ending}", _lost, False)
for _ending in ("nrrd", "mha", "mhd", "tif"):
    TABLE[f"cut_short-packed-{_ending}"] = partial(cut_short, f"a.{_ending}", 900, True)
