"""SimpleITK's, nibabel's and ITK's images and transforms, against what those libraries do with them."""

import itertools
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from scipy import ndimage
from support import (
    FIXED_GRID,
    MOTION,
    MOVING_GRID,
    PLANE,
    PLANE_MOTION,
    as_simpleitk,
    largest_error,
    noise,
    points_of,
    rigid,
    scene,
)

sitk = pytest.importorskip("SimpleITK")
nibabel = pytest.importorskip("nibabel")
FIXED, MOVING = scene(FIXED_GRID), scene(MOVING_GRID, MOTION)
POINTS = noise((20, 3), float) / 2 - 25


@pytest.fixture(scope="module")
def itk() -> Any:
    return pytest.importorskip("itk")


def as_nibabel(image: cf.Image, folder: Path) -> Any:
    """Through a file, so that the change to RAS and of the axes' order is ITK's and nibabel's."""
    file = folder / f"{len(list(folder.iterdir()))}.nii"
    sitk.WriteImage(as_simpleitk(image), file)
    return nibabel.load(file)


def as_itk(itk: Any, image: cf.Image) -> Any:
    result = itk.image_from_array(image.array, is_vector=image.vector)
    result.SetSpacing(image.grid.spacing)
    result.SetOrigin(image.grid.origin)
    result.SetDirection(itk.matrix_from_array(np.reshape(image.grid.direction, (len(image.grid.size), -1))))
    return result


def stock_resample(transform: Any) -> Any:
    return sitk.GetArrayFromImage(sitk.Resample(as_simpleitk(MOVING), as_simpleitk(FIXED), transform))


def simpleitk_transforms() -> dict[str, Any]:
    euler = sitk.Euler3DTransform((5, 1, -2), 0.1, -0.2, 0.3, (1, 2, 3))
    spline = sitk.BSplineTransformInitializer(as_simpleitk(FIXED), (2, 3, 4))
    spline.SetParameters((noise((spline.GetNumberOfParameters(),), float) / 25 - 2).tolist())
    vectors = cf.Image(3 * np.sin(points_of(MOVING_GRID)[..., ::-1] / 15), *MOVING_GRID[1:], vector=True)
    field = sitk.DisplacementFieldTransform(as_simpleitk(vectors))
    scale = sitk.ScaleTransform(3, (1.1, 0.9, 1.2))
    scale.SetCenter((3, 4, 5))
    return {
        "identity": sitk.Transform(),
        "translation": sitk.TranslationTransform(3, (1, 2, 3)),
        "euler": euler,
        "scale": scale,
        "spline": spline,
        "field": field,
        "composite": sitk.CompositeTransform([euler, sitk.CompositeTransform([spline, scale]), field]),
    }


@pytest.mark.parametrize("name", simpleitk_transforms())
def test_simpleitk_transforms_go_both_ways(name: str, tmp_path: Path) -> None:
    stock = simpleitk_transforms()[name]
    result = cf.resample(as_simpleitk(MOVING), as_simpleitk(FIXED), stock)
    np.testing.assert_allclose(sitk.GetArrayFromImage(result), stock_resample(stock), atol=1e-5 * MOVING.array.max())
    assert result.IsSameImageGeometryAs(as_simpleitk(FIXED))
    ours, expected = cf.Transform(stock), [stock.TransformPoint(point) for point in POINTS]
    ours.save(tmp_path / "transform.h5")
    for back in (ours.to_simpleitk(), sitk.ReadTransform(tmp_path / "transform.h5")):
        np.testing.assert_allclose([back.TransformPoint(point) for point in POINTS], expected, atol=1e-9)
    np.testing.assert_allclose(cf.Transform(tmp_path / "transform.h5")(POINTS), expected, atol=1e-9)
    np.testing.assert_allclose(ours.inverse()(expected), POINTS, atol=1e-9 if ours.is_linear else 0.1)


@pytest.mark.parametrize("name", simpleitk_transforms())
def test_itk_transforms_go_both_ways(itk: Any, name: str) -> None:
    stock = simpleitk_transforms()[name]
    converted, expected = cf.Transform(stock).to_itk(), [stock.TransformPoint(point) for point in POINTS]
    np.testing.assert_allclose([converted.TransformPoint(point) for point in POINTS.tolist()], expected, atol=1e-9)
    np.testing.assert_allclose(cf.Transform(converted)(POINTS), expected, atol=1e-9)


@pytest.mark.parametrize("model", ["rigid", "bspline", "deformable"])
def test_a_slices_transform_converts_to_itk(itk: Any, model: str) -> None:
    pair = as_itk(itk, scene(PLANE)), as_itk(itk, scene(PLANE, PLANE_MOTION))
    result = cf.register(*pair, transform=model, initial=PLANE_MOTION, iterations=5)
    converted, points = result.to_itk(), POINTS[:, :2]
    np.testing.assert_allclose(
        [converted.TransformPoint(p) for p in points.tolist()], result.transform(points), atol=1e-5
    )
    np.testing.assert_allclose(cf.Transform(converted)(points), result.transform(points), atol=1e-5)


def test_itk_transforms_of_other_classes(itk: Any) -> None:
    euler, shift = itk.Euler3DTransform[itk.D].New(), itk.TranslationTransform[itk.D, 3].New()
    euler.SetRotation(0.1, 0.2, 0.3)
    shift.SetOffset([1, 2, 3])
    expected = [shift.TransformPoint(euler.TransformPoint(point)) for point in POINTS.tolist()]
    np.testing.assert_allclose(cf.Transform([euler, shift])(POINTS), expected)
    with pytest.raises(cf.InputError, match="^transform holds a ThinPlate"):
        cf.Transform(itk.ThinPlateSplineKernelTransform[itk.D, 3].New())


def test_results_outlast_the_voxels_that_simpleitk_frees() -> None:
    field = cf.Transform(MOTION).displacement_field(as_simpleitk(MOVING))
    fixed = as_simpleitk(FIXED)
    transform, result = cf.Transform(field), cf.register(fixed, MOVING, initial=MOTION, iterations=0)
    shared = [sitk.Image(field), sitk.Image(fixed)]
    for image in (field, fixed):
        image.MakeUnique()
    for image in shared:  # These now own the memory that the calls saw.
        image[:, :, :] = sitk.Image(image.GetSize(), image.GetPixelID())
    assert largest_error(transform, MOTION) < 1e-3
    np.testing.assert_array_equal(result.picture, cf.register(FIXED, MOVING, initial=MOTION, iterations=0).picture)


def test_fields_and_jacobians() -> None:
    spline = simpleitk_transforms()["spline"]
    stock = sitk.TransformToDisplacementField(
        spline, sitk.sitkVectorFloat64, FIXED_GRID.size, FIXED_GRID.origin, FIXED_GRID.spacing, FIXED_GRID.direction
    )
    field = cf.Transform(spline).displacement_field(FIXED_GRID)
    np.testing.assert_allclose(field.array, sitk.GetArrayFromImage(stock), atol=1e-5)
    np.testing.assert_allclose(cf.resample(MOVING, FIXED, field).array, stock_resample(spline), atol=0.01)
    np.testing.assert_allclose(cf.Transform(np.diag([2, 3, 4, 1])).jacobian(FIXED.array), 24, rtol=1e-6)


def test_transform_files_that_users_have(data: Path) -> None:
    read = 0
    for file in sorted((data / "ordinary/transforms").iterdir()):
        try:
            ours = cf.Transform(file)
        except cf.InputError as error:
            assert file.name in str(error)
            continue
        stock, points = sitk.ReadTransform(file), POINTS[:, : ours.dimension]
        np.testing.assert_allclose(ours(points), [stock.TransformPoint(point) for point in points], atol=1e-9)
        read += 1
    assert read >= 4


def test_each_kind_returns_itself_and_mixes_with_the_others(itk: Any, tmp_path: Path) -> None:
    def kinds(image: cf.Image) -> list[Any]:
        return [image, as_simpleitk(image), as_nibabel(image, tmp_path), as_itk(itk, image)]

    expected = stock_resample(cf.Transform(MOTION).to_simpleitk())
    for moving, fixed in itertools.product(kinds(MOVING), kinds(FIXED)):
        result = cf.resample(moving, fixed, MOTION)
        assert type(result) is type(moving)
        file = str(tmp_path / "result.nii")
        if isinstance(result, nibabel.Nifti1Image):
            result.to_filename(file)
        elif isinstance(result, cf.Image | sitk.Image):
            cf.write_image(result, file)
        else:
            itk.imwrite(result, file)
        written = sitk.ReadImage(file)
        np.testing.assert_allclose(sitk.GetArrayFromImage(written), expected, atol=0.01)
        assert written.IsSameImageGeometryAs(as_simpleitk(FIXED), 1e-4, 1e-5)


def test_nibabel_registration_is_in_lps_with_masks_in_its_order(tmp_path: Path) -> None:
    fixed, moving = as_nibabel(FIXED, tmp_path), nibabel.as_closest_canonical(as_nibabel(MOVING, tmp_path))
    result = cf.register(fixed, moving, fixed_mask=fixed.get_fdata() > 0.01)
    assert largest_error(result.transform, MOTION) < 0.3
    assert result.report["fixed"]["usable_voxels"] == (FIXED.array > 0.01).sum()
    np.testing.assert_allclose(result.warped.affine, fixed.affine, atol=1e-6)
    np.testing.assert_allclose(result.warped.get_fdata().T, stock_resample(result.to_simpleitk()), atol=0.01)


def test_the_mask_of_an_array_beside_a_nibabel_image_is_in_its_order(tmp_path: Path) -> None:
    fixed = as_nibabel(FIXED, tmp_path)
    scan = fixed.get_fdata()
    mask = scan > 0.01
    scan = np.where(mask, scan, np.nan)
    summary = cf.register(fixed, scan, moving_mask=mask, iterations=0).report["moving"]
    assert (summary["usable_voxels"], summary["non_finite_voxels"]) == (mask.sum(), 0)


@pytest.mark.parametrize(
    ("dtype", "kind", "is_colour"),
    [("uint16", "list", False), ("uint16", "vector", False), ("uint8", "list", False), ("uint16", "RGB-color", True)],
)
def test_three_volumes_are_not_mixed_as_a_colour(tmp_path: Path, dtype: str, kind: str, is_colour: bool) -> None:
    voxels = noise((7, 9, 8, 3)).astype(dtype)
    header = f"NRRD0004\ntype: {dtype}\ndimension: 4\nsizes: 3 8 9 7\nkinds: {kind} domain domain domain\n"
    (tmp_path / "a.nrrd").write_bytes(f"{header}endian: little\nencoding: raw\n\n".encode() + voxels.tobytes())
    for image in (tmp_path / "a.nrrd", cf.read_image(tmp_path / "a.nrrd")):
        if is_colour:
            counts, edges = cf.histogram(image, bins=4)
            assert counts.sum() == 7 * 9 * 8
            assert edges[-1] == pytest.approx((voxels @ [0.2125, 0.7154, 0.0721]).max())
        else:
            with pytest.raises(cf.InputError, match="holds 3 volumes or components"):
                cf.histogram(image, bins=4)
            for kept in (image, cf.resample(image, sitk.Image(8, 9, 7, sitk.sitkUInt8))):
                cf.write_image(kept, tmp_path / "a.nii")
                assert nibabel.load(tmp_path / "a.nii").get_data_dtype() == dtype


def test_layers_are_not_taken_for_colours_nor_colours_for_layers(tmp_path: Path) -> None:
    planes = (noise((9, 8, 4)) > 50).astype(np.uint8)
    layers = sitk.GetImageFromArray(planes[None].repeat(7, 0), isVector=True)
    layers.SetMetaData("Segment0_ID", "a")
    layers.SetMetaData("Segment0_LabelValue", "1")
    sitk.WriteImage(layers, tmp_path / "four.seg.nrrd")
    for mask in (layers, tmp_path / "four.seg.nrrd"):
        with pytest.raises(cf.InputError, match="holds 4 volumes or components"):
            cf.register(noise((7, 9, 8)), noise((7, 9, 8)), fixed_mask=mask)
    sitk.WriteImage(sitk.GetImageFromArray(planes[..., :3].copy(), isVector=True), tmp_path / "a.png")
    with pytest.raises(cf.InputError, match="is in colour"):
        cf.overlap(tmp_path / "a.png", tmp_path / "a.png")
    assert cf.register(tmp_path / "a.png", tmp_path / "a.png", iterations=0).warped.GetSize() == (8, 9)


def test_nibabel_series_kernels_and_scaling(tmp_path: Path) -> None:
    series, kernel = noise((7, 8, 9, 3)), noise((3, 1, 5)) / 100
    image = nibabel.Nifti1Image(series, np.diag([2, 3, 4, 1]), dtype=np.int16)
    image.header.set_zooms((2, 3, 4, 0.8))
    image.to_filename(tmp_path / "scaled.nii")
    scaled = nibabel.load(tmp_path / "scaled.nii")
    result = cf.convolve(scaled, kernel)
    expected = ndimage.convolve(scaled.get_fdata(), kernel[..., None], mode="nearest")
    np.testing.assert_allclose(result.get_fdata(), expected, rtol=1e-5)
    assert (result.header.get_zooms(), result.get_data_dtype()) == (scaled.header.get_zooms(), np.float32)
    assert cf.resample(scaled, spacing=1).header.get_zooms() == pytest.approx((1, 1, 1, 0.8))


def test_nibabel_units_formats_and_fields(tmp_path: Path) -> None:
    image = as_nibabel(MOVING, tmp_path)
    expected = cf.smooth(image, 4).get_fdata()
    microns = nibabel.Nifti2Image(image.dataobj, np.diag([1e3, 1e3, 1e3, 1]) @ image.affine)
    microns.header.set_xyzt_units("micron")
    for other in (microns, nibabel.MGHImage(np.asarray(image.dataobj), image.affine)):
        result = cf.smooth(other, 4)
        assert type(result) is type(other)
        np.testing.assert_allclose(result.affine, other.affine, rtol=1e-6)
        np.testing.assert_allclose(result.get_fdata(), expected, atol=1e-3)
    field = cf.Transform(MOTION).displacement_field(image)
    field.to_filename(tmp_path / "field.nii")
    for stored in (field, tmp_path / "field.nii", sitk.ReadImage(tmp_path / "field.nii")):
        assert largest_error(cf.Transform(stored), MOTION) < 1e-3


def test_an_array_beside_an_image_takes_its_grid(tmp_path: Path) -> None:
    moving = scene(FIXED_GRID, rigid(5, (2, 1, 0))).array.T
    result = cf.register(as_nibabel(FIXED, tmp_path), moving, initial="header")
    assert largest_error(result.transform, rigid(5, (2, 1, 0))) < 0.3
    result.save(tmp_path)
    saved = sitk.ReadImage(tmp_path / "warped.nii.gz")
    assert saved.IsSameImageGeometryAs(as_simpleitk(FIXED), 1e-4, 1e-5)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(saved), result.warped.T)


def test_two_arrays_both_take_the_grid_of_a_mask_or_a_kernels_order(tmp_path: Path) -> None:
    image = as_nibabel(FIXED, tmp_path)
    scan, moved = image.get_fdata(), scene(FIXED_GRID, rigid(5, (2, 1, 0))).array.T
    mask = type(image)(np.ones(scan.shape, np.uint8), image.affine)
    assert cf.mutual_information(scan, scan, mask=mask) == pytest.approx(cf.mutual_information(scan, scan))
    part = scan > np.median(scan)
    assert cf.mutual_information(scan, image, mask=part) == pytest.approx(cf.mutual_information(scan, scan, mask=part))
    for role, moving in (("fixed_mask", moved[:-2]), ("moving_mask", moved)):
        result = cf.register(scan, moving, initial="header", **{role: mask})
        assert largest_error(result.transform, rigid(5, (2, 1, 0))) < 0.3
    kernel = noise((3, 5, 1))
    np.testing.assert_allclose(cf.convolve(scan, type(image)(kernel, None)), cf.convolve(scan, kernel), 1e-4, 1e-3)


def test_a_transform_keeps_its_field_when_the_array_is_used_again() -> None:
    vectors = np.ones((5, 5, 2))
    transform = cf.Transform(cf.Image(vectors, vector=True))
    vectors += 1
    np.testing.assert_array_equal(transform([[1, 2]]), [[2, 3]])


def test_pillows_true_counts_as_one() -> None:
    mask = noise((9, 8)) > np.median(noise((9, 8)))
    np.testing.assert_array_equal(cf.smooth((255 * mask.astype(np.uint8)).view(bool), 1), cf.smooth(mask, 1))


def test_guides_that_number_their_segments_differently_are_refused() -> None:
    guides = [as_simpleitk(FIXED) > 0.5 for _ in range(2)]
    for label, guide in enumerate(guides, 1):
        for key, value in {"ID": "s", "Name": "left", "LabelValue": str(label)}.items():
            guide.SetMetaData(f"Segment0_{key}", value)
    with pytest.raises(cf.InputError, match="'left' as label 1 and the moving one as label 2"):
        cf.register(FIXED, FIXED, guide_labels=guides)


def test_itk_regions_colours_and_pipelines(itk: Any) -> None:
    region = itk.ImageRegion[3]([10, 10, 10], [12, 11, 9])
    crop = itk.ExtractImageFilter.New(as_itk(itk, FIXED), ExtractionRegion=region)
    result = cf.smooth(crop.GetOutput(), 0)
    assert (result.GetBufferedRegion(), result.GetOrigin()) == (region, crop.GetOutput().GetOrigin())
    np.testing.assert_array_equal(itk.array_from_image(result), FIXED.array[10:19, 10:21, 10:22])
    np.testing.assert_allclose(
        cf.interpolate(result, points_of(FIXED_GRID)[11, 12, 13]), FIXED.array[11, 12, 13], rtol=1e-5
    )
    colour = as_itk(itk, cf.Image(noise((6, 7, 3), np.uint8), vector=True))
    assert type(cf.resample(colour, spacing=0.5)) is type(colour)
    assert itk.array_from_image(cf.smooth(colour, 1)).shape == (6, 7, 3)
    with pytest.raises(TypeError, match="dtype"):
        cf.smooth(result, 1, dtype="int8")
    with pytest.raises(cf.InputError, match="image"):
        cf.smooth(itk.Image[itk.F, 3].New(), 1)


def test_stock_itk_reproduces_a_deformable_result(itk: Any) -> None:
    fixed, moving = as_itk(itk, FIXED), as_itk(itk, MOVING)
    result = cf.register(fixed, moving, transform="deformable", iterations=10)
    stock = itk.resample_image_filter(
        moving, transform=result.to_itk(), reference_image=fixed, use_reference_image=True
    )
    np.testing.assert_allclose(itk.array_from_image(result.warped), itk.array_from_image(stock), atol=0.01)
    np.testing.assert_allclose(result.inverse(result.transform(POINTS)), POINTS, atol=0.1)
