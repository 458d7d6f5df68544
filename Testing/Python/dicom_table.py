"""The DICOM rows of the table of files, written by pydicom."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk
from file_table import Read, Refused, row, rows
from PIL import Image
from pydicom import uid
from support import noise

STACK = noise((4, 6, 7), np.uint16)
AXIAL = np.array([[2.0, 0, 0, -40], [0, 2.5, 0, -30], [0, 0, 3, 0], [0, 0, 0, 1]])


def items(*each: dict[str, Any]) -> list[Any]:
    sets = [pydicom.Dataset() for _ in each]
    for data, fields in zip(sets, each, strict=True):
        data.update(fields)
    return sets


def write(path: Path, pixels: Any = None, syntax: Any = uid.ExplicitVRLittleEndian, **fields: Any) -> Path:
    (data,) = items({"SOPClassUID": uid.MRImageStorage, "Modality": "MR", "SeriesInstanceUID": "1.2.3"})
    data.SOPInstanceUID = uid.generate_uid()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    if pixels is not None:
        data.set_pixel_data(pixels, fields.pop("PhotometricInterpretation", "MONOCHROME2"), 8 * pixels.itemsize)
        if syntax == uid.ExplicitVRBigEndian:
            data.PixelData = pixels.byteswap().tobytes()
    data.update(fields)
    if syntax == uid.RLELossless:
        data.compress(syntax)
    data.file_meta.TransferSyntaxUID = syntax
    path.parent.mkdir(exist_ok=True)
    pydicom.dcmwrite(path, data, enforce_file_format=True)
    return path


def plane(height: float, y: float = -30) -> dict[str, Any]:
    return {
        "ImagePositionPatient": [-40, y, height],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [2.5, 2],
    }


def series(folder: Path, stack: Any = STACK, prefix: str = "", **fields: Any) -> Path:
    for index, pixels in enumerate(stack):
        write(folder / "dicom" / f"{9 - index}{prefix}.dcm", pixels, **plane(3 * index), **fields)
    return folder / "dicom"


def enhanced(path: Path, frames: Any, heights: Any, slopes: Any, times: Any, **fields: Any) -> Path:
    shared = {
        "PixelMeasuresSequence": items({"PixelSpacing": [2.5, 2]}),
        "PlaneOrientationSequence": items({"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}),
        "MRTimingAndRelatedParametersSequence": items({"RepetitionTime": 1500}),
    }
    own = [
        {
            "PlanePositionSequence": items({"ImagePositionPatient": [-40, -30, float(height)]}),
            "PixelValueTransformationSequence": items({"RescaleSlope": float(slope), "RescaleIntercept": 0}),
            "FrameContentSequence": items({"TemporalPositionIndex": int(time) + 1}),
        }
        for height, slope, time in np.broadcast(heights, slopes, times)
    ]
    groups = {"SharedFunctionalGroupsSequence": items(shared), "PerFrameFunctionalGroupsSequence": items(*own)}
    return write(path, frames, SOPClassUID=uid.EnhancedMRImageStorage, **groups, **fields)


@rows(
    explicit={},
    implicit={"syntax": uid.ImplicitVRLittleEndian},
    big_endian={"syntax": uid.ExplicitVRBigEndian},
    deflated={"syntax": uid.DeflatedExplicitVRLittleEndian},
    run_lengths={"syntax": uid.RLELossless},
)
def dicom_enhanced_out_of_order(folder: Path, **fields: Any) -> Read:
    frames, order = np.concatenate([STACK, STACK + 7]), np.array([5, 0, 3, 6, 1, 4, 7, 2])
    slopes = 0.25 + np.arange(8)
    path = enhanced(folder / "a.dcm", frames[order], 3 * (order % 4), slopes[order], order // 4, **fields)
    return Read(path, (frames * slopes[:, None, None]).astype("f4").reshape(2, *STACK.shape), AXIAL, seconds=1.5)


@row
def dicom_file_for_each_time_point(folder: Path) -> Read:
    for name, time in (("b", 0), ("a", 1)):
        enhanced(folder / "dicom" / name, STACK + time, 3 * np.arange(4), 1, time)
    return Read(folder / "dicom", np.stack([STACK, STACK + 1]), AXIAL)


@row
def dicom_echoes(folder: Path) -> Read:
    for prefix, echo in (("b", 1), ("a", 2)):
        series(folder, STACK * echo, prefix, EchoNumbers=echo, EchoTime=10 * echo)
    return Read(folder / "dicom", np.stack([STACK, 2 * STACK]), AXIAL, "several echoes")


@rows(
    contrast_study={"times": ["235950", "000010", "000030.0"], "repetition": 4.5, "seconds": 20},
    functional={"times": ["100000", "100002", "100003"], "repetition": 1600, "seconds": 1.6},
    uneven={"times": ["100000", "100010", "100200"], "repetition": 4.5, "seconds": 60, "note": "uneven times"},
)
def dicom_timed(folder: Path, times: list[str], repetition: float, seconds: float, note: str = "") -> Read:
    for index, time in enumerate(times):
        series(folder, STACK, f"_{index}", AcquisitionNumber=index, AcquisitionTime=time, RepetitionTime=repetition)
    return Read(folder / "dicom", np.stack([STACK] * 3), AXIAL, note, seconds)


@rows(without_directions={"values": [0, 900, 900]}, without_one_value={"values": [None, 500, 900]})
def dicom_diffusion(folder: Path, values: list[float | None]) -> Read:
    for index, b in enumerate(values):
        series(folder, STACK, f"_{index}", AcquisitionNumber=index, DiffusionBValue=b)
    return Read(folder / "dicom", np.stack([STACK] * 3), AXIAL, "outputs get none")


@row
def dicom_volume_without_its_last_slice(folder: Path) -> Refused:
    series(folder, STACK, "a", AcquisitionNumber=1)
    return Refused(series(folder, STACK[:3], "b", AcquisitionNumber=2), "2 images at one position and 1 at another")


@row
def dicom_volumes_in_no_order(folder: Path) -> Refused:
    series(folder, STACK, "a")
    return Refused(series(folder, STACK, "b"), "no clear order")


@row
def dicom_copies_count_once(folder: Path) -> Read:
    (series(folder) / "copy.dcm").write_bytes((folder / "dicom/9.dcm").read_bytes())
    return Read(folder / "dicom", STACK, AXIAL)


@row
def dicom_ct_with_an_overlay_in_its_high_bits(folder: Path) -> Read:
    fields = {"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": -1024, "BitsStored": 12, "HighBit": 11}
    return Read(series(folder, STACK | 0x8000, **fields), STACK.astype("i2") - 1024, AXIAL)


@row
def dicom_signed_in_twelve_bits(folder: Path) -> Read:
    values = STACK.astype("i2") - 50
    return Read(series(folder, values & 0xFFF, BitsStored=12, HighBit=11), values, AXIAL)


@row
def dicom_dose(folder: Path) -> Read:
    fields = {"Modality": "RTDOSE", "DoseGridScaling": 1e-3, "GridFrameOffsetVector": [0, -3, -6, -9], **plane(9)}
    path = write(folder / "a.dcm", STACK[::-1], SOPClassUID=uid.RTDoseStorage, **fields)
    return Read(path, (1e-3 * STACK).astype("f4"), AXIAL)


@row
def dicom_volume_as_itk_writes_it(folder: Path) -> Read:
    image = sitk.GetImageFromArray(STACK)
    image.SetSpacing((2, 2.5, 3))
    image.SetOrigin((-40, -30, 0))
    sitk.WriteImage(image, folder / "a.dcm")
    return Read(folder / "a.dcm", STACK, AXIAL)


@row
def dicom_inverted(folder: Path) -> Read:
    path = write(folder / "a.dcm", STACK[0], PhotometricInterpretation="MONOCHROME1", BitsStored=10, HighBit=9)
    return Read(path, sitk.GetArrayFromImage(sitk.ReadImage(path)), np.eye(4))


@row
def dicom_spect(folder: Path) -> Read:
    detector = plane(9)
    fields = {"PixelSpacing": detector.pop("PixelSpacing"), "SpacingBetweenSlices": -3, "Modality": "NM"}
    kind = ["ORIGINAL", "PRIMARY", "RECON TOMO", "EMISSION"]
    path = write(folder / "a.dcm", STACK[::-1], ImageType=kind, DetectorInformationSequence=items(detector), **fields)
    return Read(path, STACK, AXIAL)


@row
def dicom_projections(folder: Path) -> Refused:
    return Refused(write(folder / "a.dcm", STACK, Modality="NM", ImageType=["ORIGINAL", "PRIMARY", "TOMO"]), "dcm2niix")


@row
def dicom_mosaic(folder: Path) -> Refused:
    path = write(folder / "a.dcm", STACK[0], ImageType=["ORIGINAL", "PRIMARY", "M", "ND", "MOSAIC"], **plane(0))
    return Refused(path, "mosaic of slices, which is not read; convert it with 'dcm2niix -z y -o . ")


@row
def dicom_beside_objects_of_the_makers(folder: Path) -> Read:
    for index, kind in enumerate(("1.3.12.2.1107.5.9.1", "1.3.46.670589.11.0.0.12.2", uid.RawDataStorage)):
        write(folder / "dicom" / f"XX_{index}", SOPClassUID=kind, Rows=4, Columns=4)
    return Read(series(folder), STACK, AXIAL)


SAGITTAL = {**plane(20, 5), "ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}


@row
def dicom_localiser(folder: Path) -> Refused:
    write(folder / "dicom/scout.dcm", STACK[0], **SAGITTAL)
    return Refused(series(folder), "as a localiser has")


@row
def dicom_with_a_picture_of_its_slices(folder: Path) -> Read:
    write(folder / "dicom/scout.dcm", STACK[0], ImageType=["DERIVED", "SECONDARY", "LOCALIZER"], **SAGITTAL)
    return Read(series(folder), STACK, AXIAL, "calls a localiser")


@row
def dicom_gantry_tilt(folder: Path) -> Refused:
    for index, pixels in enumerate(STACK):
        write(folder / "dicom" / f"{index}.dcm", pixels, Modality="CT", **plane(3 * index, index))
    return Refused(folder / "dicom", "gantry tilt of 18.4 degrees")


@rows(interleaved={}, planar={"planar": True}, run_lengths={"syntax": uid.RLELossless})
def dicom_colour(folder: Path, planar: bool = False, **fields: Any) -> Read:
    colours = noise((4, 6, 8, 3), np.uint8)
    stored = np.moveaxis(colours, -1, 1).reshape(colours.shape) if planar else colours
    path = series(folder, stored, PhotometricInterpretation="RGB", PlanarConfiguration=int(planar), **fields)
    return Read(path, colours, AXIAL)


@rows(plain={}, run_lengths={"syntax": uid.RLELossless})
def dicom_luminance_and_chroma(folder: Path, **fields: Any) -> Read:
    stored = noise((6, 8, 3), np.uint8) + 70
    path = write(folder / "a.dcm", stored, PhotometricInterpretation="YBR_FULL", **fields)
    return Read(path, pydicom.pixels.convert_color_space(stored, "YBR_FULL", "RGB")[None], np.eye(4))


@row
def dicom_deep_colour_in_run_lengths(folder: Path) -> Read:
    colours = 600 * noise((6, 4, 3), np.uint16).repeat(5, axis=1)
    return Read(
        write(folder / "a.dcm", colours, uid.RLELossless, PhotometricInterpretation="RGB"), colours[None], np.eye(4)
    )


@row
def dicom_jpeg_2000_with_a_scale(folder: Path) -> Read:
    def coded(pixels: Any) -> bytes:
        Image.fromarray(pixels).save(folder / "frame.j2k")
        return (folder / "frame.j2k").read_bytes()

    data = pydicom.dcmread(enhanced(folder / "a.dcm", STACK, 3 * np.arange(4), [0.5, 1, 2, 4], 0))
    data.PixelData = pydicom.encaps.encapsulate([coded(pixels) for pixels in STACK])
    data["PixelData"].VR, data["PixelData"].is_undefined_length = "OB", True
    data.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    data.save_as(folder / "a.dcm")
    return Read(folder / "a.dcm", (STACK.T * [0.5, 1, 2, 4]).T.astype("f4"), AXIAL)


@row
def dicom_with_a_decimal_comma(folder: Path) -> Refused:
    path = write(folder / "a.dcm", STACK[0], RescaleSlope=1.25, RescaleIntercept=0)
    path.write_bytes(path.read_bytes().replace(b"1.25", b"1,25"))
    return Refused(path, "damaged (its RescaleSlope is not valid)")


@row
def dicom_palette(folder: Path) -> Read:
    palette, fields = noise((3, 256), np.uint8), {}
    for name, entries in zip(("Red", "Green", "Blue"), palette, strict=True):
        fields[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        fields[f"{name}PaletteColorLookupTableData"] = (257 * entries.astype("<u2")).tobytes()
    path = write(folder / "a.dcm", STACK[0].astype("u1"), PhotometricInterpretation="PALETTE COLOR", **fields)
    return Read(path, palette.T[STACK[:1]], np.eye(4))


def ultrasound(folder: Path, *steps: float) -> Path:
    regions = [
        {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3, "PhysicalDeltaX": step, "PhysicalDeltaY": 0.03}
        for step in steps
    ]
    trace = {"PhysicalUnitsXDirection": 4, "PhysicalUnitsYDirection": 7, "PhysicalDeltaX": 1, "PhysicalDeltaY": 2}
    return write(
        folder / "a.dcm", STACK, Modality="US", FrameTime=40, SequenceOfUltrasoundRegions=items(trace, *regions)
    )


@row
def dicom_ultrasound_film(folder: Path) -> Read:
    return Read(ultrasound(folder, 0.02, 0.02), STACK[:, None], np.diag([0.2, 0.3, 1, 1]), seconds=0.04)


@row
def dicom_ultrasound_of_two_scales(folder: Path) -> Refused:
    return Refused(ultrasound(folder, 0.02, 0.04), "regions whose pixel spacing differs")
