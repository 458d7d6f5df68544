#include "cli/files/image_reader.h"

#include "Testing/CLI/stock_files.h"
#include "Testing/Support/backend_test.h"
#include "Testing/Support/shell.h"
#include "cli/files/image_writer.h"
#include "cli/files/transform_file.h"

namespace cudafilters {
namespace {

namespace fs = std::filesystem;

// Every voxel of `expected` has its value at the same physical point of `actual`, however the axes are ordered.
void ExpectSamePhysicalImage(const cli::Image& actual, const TestImage& expected) {
  ASSERT_EQ(actual.geometry.Voxels(), expected.geometry.Voxels());
  const Affine toIndex = actual.geometry.PhysicalToIndex() * expected.geometry.IndexToPhysical();
  const Pixels pixels = actual.view().pixels;
  for (std::int64_t offset = 0; offset < expected.geometry.Voxels(); ++offset) {
    const Vec3 index = toIndex(ToVec3(IndexAt(offset, expected.geometry.size)));
    const Index3 voxel{std::llround(index[0]), std::llround(index[1]), std::llround(index[2])};
    ASSERT_LT(Norm(index - ToVec3(voxel)), 0.01);
    ASSERT_FLOAT_EQ(static_cast<float>(pixels.Load(voxel)), expected.voxels[offset]);
  }
}

TEST(ImageReader, ReadsWhatStockItkReadsAndRefusesItWhenCutShort) {
  Random random(19);
  const TestImage noise = Generate(random.Grid({31, 23, 11}, 2), [&](auto...) { return random.Uniform(0, 1000); });
  for (const std::string name : {"a.nii", "a.nii.gz", "a.img", "a.nrrd", "a.mha", "a.vtk", "a.gipl", "a.tif"}) {
    for (const bool integers : {false, true}) {
      SCOPED_TRACE(name);
      const TemporaryFolder folder;
      const std::string path = folder / name;
      StockWrite(noise, path, integers);
      const cli::Image image = cli::ReadImage({path});
      ExpectSamePhysicalImage(image, StockRead(path));
      EXPECT_EQ(image.type(), integers ? PixelType::Int16 : PixelType::Float32);
      const std::uintmax_t whole = fs::file_size(path);
      for (const std::uintmax_t size : {whole - 300, whole / 2, std::uintmax_t{40}, std::uintmax_t{0}}) {
        fs::resize_file(path, size);
        EXPECT_THAT([&] { cli::ReadImage({path}); }, RefusesWith(name)) << size << " bytes";
      }
    }
  }
}

TEST(ImageReader, KeepsNonFiniteVoxelsOfANiftiFile) {
  const TemporaryFolder folder;
  for (const std::string name : {"a.nii", "a.nii.gz"}) {
    StockWrite({CentredGrid({2, 2, 1}, {{1, 1, 1}}), {1, kNaN, HUGE_VALF, 4}}, folder / name);
    const cli::Image image = cli::ReadImage({folder / name});
    EXPECT_THAT(image.view().pixels.Load({1, 0, 0}), testing::IsNan());
    EXPECT_EQ(image.view().pixels.Load({0, 1, 0}), HUGE_VAL);
  }
}

TEST(ImageReader, ReadsTheNamedNiftiFileAndNotItsUncompressedNeighbour) {
  const TemporaryFolder folder;
  StockWrite({CentredGrid({2, 2, 1}, {{1, 1, 1}}), {1, 2, 3, 4}}, folder / "a.nii.gz");
  StockWrite({CentredGrid({2, 2, 1}, {{1, 1, 1}}), {5, 6, 7, 8}}, folder / "a.nii");
  EXPECT_EQ(cli::ReadImage({folder / "a.nii.gz"}).view().pixels.Load({}), 1);
}

TEST(ImageReader, RefusesATruncatedJpeg) {
  const TemporaryFolder folder;
  const std::string path = folder / "a.jpg";
  const auto pattern = [](const Index3& voxel) { return voxel[0] * voxel[1] % 256; };
  cli::WriteImage(cli::MakeImage(CentredGrid({90, 80, 1}, {{1, 1, 1}}, 2), PixelType::UInt8, pattern), path);
  EXPECT_EQ(cli::ReadImage({path}).geometry.size[0], 90);
  fs::resize_file(path, fs::file_size(path) / 2);
  EXPECT_THAT([&] { cli::ReadImage({path}); }, RefusesWith("truncated"));
}

TEST(ImageReader, ReadsColourAsLuminance) {
  const TemporaryFolder folder;
  cli::WritePng({200, 0, 0, 0, 200, 0, 0, 0, 200, 90, 90, 90}, 2, folder / "colour.png");
  ExpectSamePhysicalImage(cli::ReadImage({folder / "colour.png"}), StockRead(folder / "colour.png", 2));
}

class OrdinaryFiles : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(Path(""))) {
      GTEST_SKIP() << "No test data at " << Path("");
    }
  }
  static std::string Path(const std::string& name) { return DataPath("ordinary/" + name); }
};

TEST_F(OrdinaryFiles, ADicomFolderIsStackedByPosition) {
  ExpectSamePhysicalImage(cli::ReadImage({Path("dicom_mr_sagittal")}),
                          StockRead(Path("nifti/dicom_mr_sagittal_by_dcm2niix.nii")));
}

TEST_F(OrdinaryFiles, ADicomFolderThatIsNoRegularStackIsRefused) {
  EXPECT_THAT([] { cli::ReadImage({Path("dicom_ct_gantry_tilt")}); }, RefusesWith("gantry tilt of 18.5 degrees"));
  const TemporaryFolder folder;
  const auto read = [&] { cli::ReadImage({folder / ""}); };
  EXPECT_THAT(read, RefusesWith("without DICOM images"));
  for (const std::string name : {"1.dcm", "2.dcm", "4.dcm"}) {
    cli::WriteText(ReadText(Path("dicom_mr_sagittal/" + name)), folder / name);
  }
  EXPECT_THAT(read, RefusesWith("uneven steps"));
  cli::WriteText(ReadText(Path("dicom_ct_gantry_tilt/09.dcm")), folder / "other.dcm");
  EXPECT_THAT(read, RefusesWith("2 DICOM series"));
}

TEST_F(OrdinaryFiles, ATruncatedSliceIsNotDroppedFromItsSeries) {
  for (const double kept : {0.99, 0.5, 0.02}) {
    const TemporaryFolder folder;
    for (const std::string name : {"1.dcm", "2.dcm", "3.dcm"}) {
      const std::string bytes = ReadText(Path("dicom_mr_sagittal/" + name));
      const double share = name == "3.dcm" ? kept : 1;
      cli::WriteText(bytes.substr(0, static_cast<std::size_t>(share * static_cast<double>(bytes.size()))),
                     folder / name);
    }
    EXPECT_THAT([&] { cli::ReadImage({folder / ""}); }, RefusesWith("3.dcm")) << kept;
    EXPECT_THAT([&] { cli::ReadImage({folder / "3.dcm"}); }, RefusesWith("3.dcm")) << kept;
  }
}

TEST_F(OrdinaryFiles, BigEndianDetachedAndScaledFilesReadAsInStockItk) {
  ExpectSamePhysicalImage(cli::ReadImage({Path("nifti/anatomical.nii")}), StockRead(Path("nifti/anatomical.nii")));
  const std::string slice = Path("nrrd/BrainT1SliceBorder20DirectionPlus30.nhdr");
  ExpectSamePhysicalImage(cli::ReadImage({slice}), StockRead(slice, 2));
  for (const std::string name : {"nifti/functional.nii", "nifti/example4d.nii.gz"}) {
    ExpectSamePhysicalImage(cli::ReadImage({Path(name), "It", 1}), StockReadVolume(Path(name), 1));
  }
}

TEST_F(OrdinaryFiles, ASeriesAsksWhichVolume) {
  cli::ImageSource source{Path("nifti/example4d.nii.gz"), "It", std::nullopt, "--fixed-volume"};
  EXPECT_THAT([&] { cli::ReadImage(source); }, RefusesWith("2 volumes or components; choose one with --fixed-volume"));
  source.volume = 2;
  EXPECT_THAT([&] { cli::ReadImage(source); }, RefusesWith("from 0 to 1"));
}

TEST_F(OrdinaryFiles, LinearTransformsAreReadAndOthersRefused) {
  const std::string ants = Path("transforms/SubjectToTemplate0GenericAffine.mat");
  EXPECT_EQ(cli::ReadLinearTransform(ants, 3, "It").offset.entries, StockReadTransform(ants).offset.entries);
  EXPECT_THAT([] { cli::ReadLinearTransform(Path("transforms/BSplineLinearCompositeTransform.h5"), 3, "It"); },
              RefusesWith("not linear"));
  EXPECT_THAT([] { cli::ReadLinearTransform(Path("transforms/elastix_TransformParameters.3D.affine.txt"), 3, "It"); },
              RefusesWith("not an ITK transform"));
}

}  // namespace
}  // namespace cudafilters
