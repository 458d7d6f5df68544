#include "io/image_reader.h"

#include <zlib.h>

#include <cstring>

#include "Testing/CLI/files_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "io/deflate.h"
#include "io/images_ahead.h"
#include "io/pictures.h"
#include "io/point_file.h"
#include "io/transform_file.h"

namespace cudafilters::image_reader_test {
namespace {

namespace fs = std::filesystem;

// Every voxel of `expected` has its value at the same physical point of `actual`, however the axes are ordered.
void ExpectSamePhysicalImage(const io::Image& actual, const TestImage& expected) {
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
      const io::Image image = io::ReadImage({path});
      ExpectSamePhysicalImage(image, StockRead(path));
      EXPECT_EQ(image.type(), integers ? PixelType::Int16 : PixelType::Float32);
      const std::uintmax_t whole = fs::file_size(path);
      for (const std::uintmax_t size : {whole - 300, whole / 2, std::uintmax_t{40}, std::uintmax_t{0}}) {
        fs::resize_file(path, size);
        EXPECT_THAT([&] { io::ReadImage({path}); }, RefusesWith(name)) << size << " bytes";
      }
    }
  }
}

TEST(ImageReader, KeepsNonFiniteVoxelsOfANiftiFile) {
  const TemporaryFolder folder;
  for (const std::string name : {"a.nii", "a.nii.gz"}) {
    StockWrite({CentredGrid({2, 2, 1}, {{1, 1, 1}}), {1, kNaN, HUGE_VALF, 4}}, folder / name);
    const io::Image image = io::ReadImage({folder / name});
    EXPECT_THAT(image.view().pixels.Load({1, 0, 0}), testing::IsNan());
    EXPECT_EQ(image.view().pixels.Load({0, 1, 0}), HUGE_VAL);
  }
}

TEST(ImageReader, ReadsTheNamedNiftiFileAndNotItsUncompressedNeighbour) {
  const TemporaryFolder folder;
  StockWrite({CentredGrid({2, 2, 1}, {{1, 1, 1}}), {1, 2, 3, 4}}, folder / "a.nii.gz");
  StockWrite({CentredGrid({2, 2, 1}, {{1, 1, 1}}), {5, 6, 7, 8}}, folder / "a.nii");
  EXPECT_EQ(io::ReadImage({folder / "a.nii.gz"}).view().pixels.Load({}), 1);
}

TEST(ImageReader, RefusesATruncatedJpeg) {
  const TemporaryFolder folder;
  const std::string path = folder / "a.jpg";
  const auto pattern = [](const Index3& voxel) { return voxel[0] * voxel[1] % 256; };
  io::WriteImage(io::MakeImage(CentredGrid({90, 80, 1}, {{1, 1, 1}}, 2), PixelType::UInt8, pattern), path);
  EXPECT_EQ(io::ReadImage({path}).geometry.size[0], 90);
  fs::resize_file(path, fs::file_size(path) / 2);
  EXPECT_THAT([&] { io::ReadImage({path}); }, RefusesWith("truncated"));
}

TEST(ImageReader, ReadsColourAsLuminance) {
  const TemporaryFolder folder;
  io::WritePng({200, 0, 0, 0, 200, 0, 0, 0, 200, 90, 90, 90}, 2, folder / "colour.png");
  ExpectSamePhysicalImage(io::ReadImage({folder / "colour.png"}), StockRead(folder / "colour.png", 2));
}

std::string BytesIn(const io::Image& image) {
  return {reinterpret_cast<const char*>(image.data()), image.size()};
}

TEST(ImageReader, APictureReadsBackByteForByte) {
  const TemporaryFolder folder;
  Random random(3);
  std::vector<std::uint8_t> rgb(std::size_t{3} * 301 * 7);
  std::generate(rgb.begin(), rgb.end(), [&] { return random.Uniform(0, 256); });
  io::WritePng(rgb, 301, folder / "a.png");
  const io::Image read = io::ReadWholeImage(folder / "a.png");
  EXPECT_EQ(read.geometry.size, (Index3{301, 7, 1}));
  EXPECT_TRUE(BytesIn(read) == std::string(rgb.begin(), rgb.end()));
}

TEST(ImageReader, AGzipFileIsReadInOneMemberOrManyAndRefusedWhenDamaged) {
  const TemporaryFolder folder;
  const std::string path = folder / "a.nii.gz";
  const io::Image image = io::MakeImage(CentredGrid({101, 90, 80}, {{1, 1, 1}}), PixelType::Int16,
                                        [](const Index3& at) { return static_cast<double>(at[0] * at[1] + at[2]); });
  io::WriteImage(image, path);
  EXPECT_EQ(StockRead(path).voxels.back(), 100 * 89 + 79);
  EXPECT_TRUE(BytesIn(io::ImagesAhead({io::ImageSource{path}}).Next()) == BytesIn(image));

  const std::string packed = ReadText(path);
  for (const std::size_t at : {packed.size() / 2, packed.size() - 6, packed.size() - 2}) {  // Data, checksum, length.
    std::string damaged = packed;
    damaged[at] = static_cast<char>(~damaged[at]);
    io::WriteText(damaged, path);
    EXPECT_THAT([&] { io::ImagesAhead({io::ImageSource{path}}).Next(); }, RefusesWith("truncated or damaged")) << at;
  }

  for (const std::size_t lost :
       {std::size_t{1}, std::size_t{8}, std::size_t{9}, packed.size() / 2, packed.size() - 5}) {
    io::WriteText(packed.substr(0, packed.size() - lost), path);
    EXPECT_THAT([&] { io::ReadImage({path}); }, RefusesWith("truncated or damaged")) << lost;
  }
  io::WriteText(packed + std::string(100, '\0'), path);  // As from a tape.
  EXPECT_TRUE(BytesIn(io::ReadImage({path})) == BytesIn(image));

  io::WriteImage(image, folder / "a.nii");
  const std::string plain = ReadText(folder / "a.nii");
  fs::remove(path);
  Random random(5);
  for (std::size_t at = 0, length = 0; at < plain.size(); at += length) {
    length = static_cast<std::size_t>(std::pow(10, random.Uniform(-1, 5.5)));
    const std::string member = plain.substr(at, length);
    gzFile file = gzopen(path.c_str(), length % 2 == 0 ? "ab0" : "ab1");
    gzfwrite(member.data(), 1, member.size(), file);
    gzclose(file);
  }
  EXPECT_TRUE(BytesIn(io::ReadImage({path})) == BytesIn(image));
}

TEST(Deflate, ZlibInflatesItAndEveryThreadMakesTheSameBytes) {
  Random random(7);
  for (const std::size_t size : {0, 1, 2, 300, 70000, 1 << 20}) {
    for (const int letters : {1, 3, 256}) {
      std::string plain(size, '\0');
      std::generate(plain.begin(), plain.end(), [&] { return static_cast<int>(random.Uniform(0, letters)); });
      const std::string packed = io::Deflate(plain, io::Framing::Zlib);
      std::string back(size + 1, '\0');
      uLongf length = back.size();
      ASSERT_EQ(uncompress(reinterpret_cast<Bytef*>(back.data()), &length,
                           reinterpret_cast<const Bytef*>(packed.data()), packed.size()),
                Z_OK);
      EXPECT_TRUE(back.substr(0, length) == plain) << size << " of " << letters;
      EXPECT_TRUE(std::async(std::launch::async, io::Deflate, plain, io::Framing::Zlib).get() == packed);
    }
  }
}

TEST(ImageReader, AnIndexChoosesAVolumeOfAColourSeries) {
  const TemporaryFolder folder;
  io::Image series(CentredGrid({2, 2, 2}, {{1, 1, 1}}), PixelType::UInt8, {3, io::PixelKind::Colour, {{2, 1, 0}}});
  std::memset(series.data(), 10, series.size() / 2);
  std::memset(series.data() + series.size() / 2, 70, series.size() / 2);
  io::WriteImage(series, folder / "series.nii");
  EXPECT_NEAR(io::ReadImage({folder / "series.nii", "It", 1}).view().pixels.Load({}), 70, 1e-4);
  EXPECT_THAT([&] { io::ReadImage({folder / "series.nii", "It", 2}); }, RefusesWith("from 0 to 1"));
}

TEST(ImageReader, ImagesPointsAndTransformsInEachOthersPlaceAreNamed) {
  const TemporaryFolder folder;
  for (const auto& [name, words] : {std::pair{"a.tfm", "named as a transform"}, {"a.h5", "such as a transform"}}) {
    const std::string path = folder / name;
    io::WriteTransform({}, {}, 3, path);
    EXPECT_THAT([&] { io::ReadImage({path}); }, RefusesWith(words));
  }
  for (const auto& [name, words] : {std::pair{"a.CSV", "named as a point set"}, {"a.xyzzy", "in no format"}}) {
    const std::string path = folder / name;
    io::WriteText("1,2,3\n", path);
    EXPECT_THAT([&] { io::ReadImage({path}); }, RefusesWith(words));
    EXPECT_EQ(io::ReadPoints(path).points.size(), 1U);
  }
  io::WritePng({1, 2, 3, 4, 5, 6}, 2, folder / "a.png");
  EXPECT_THAT([&] { io::ReadPoints(folder / "a.png"); }, RefusesWith("a.png' is an image"));
}

class OrdinaryFiles : public FilesFixture {
 protected:
  void SetUp() override {
    if (!fs::exists(Path(""))) {
      GTEST_SKIP() << "No test data at " << Path("");
    }
  }
  static std::string Path(const std::string& name) { return DataPath("ordinary/" + name); }

  /// The output of `resample`, which has nothing to change.
  std::string Copy(const std::string& name) const {
    Succeed({"resample", Path(name), "-o", folder / "copy.nrrd"});
    return folder / "copy.nrrd";
  }
};

TEST_P(OrdinaryFiles, ADicomFolderIsStackedByPosition) {
  ExpectSamePhysicalImage(io::ReadImage({Copy("dicom_mr_sagittal")}),
                          StockRead(Path("nifti/dicom_mr_sagittal_by_dcm2niix.nii")));
}

TEST_P(OrdinaryFiles, ADicomFolderThatIsNoRegularStackIsRefused) {
  ExpectPromptRefusal({"resample", Path("dicom_ct_gantry_tilt")}, "gantry tilt of 18.5 degrees");
  const auto read = [&] { io::ReadImage({folder / ""}); };
  EXPECT_THAT(read, RefusesWith("without DICOM images"));
  for (const std::string name : {"1.dcm", "2.dcm", "4.dcm"}) {
    io::WriteText(ReadText(Path("dicom_mr_sagittal/" + name)), folder / name);
  }
  EXPECT_THAT(read, RefusesWith("uneven steps"));
  io::WriteText(ReadText(Path("dicom_ct_gantry_tilt/09.dcm")), folder / "other.dcm");
  EXPECT_THAT(read, RefusesWith("2 DICOM series"));
}

TEST_P(OrdinaryFiles, ATruncatedSliceIsNotDroppedFromItsSeries) {
  for (const double kept : {0.99, 0.5, 0.02}) {
    for (const std::string name : {"1.dcm", "2.dcm", "3.dcm"}) {
      const std::string bytes = ReadText(Path("dicom_mr_sagittal/" + name));
      const double share = name == "3.dcm" ? kept : 1;
      io::WriteText(bytes.substr(0, static_cast<std::size_t>(share * static_cast<double>(bytes.size()))),
                    folder / name);
    }
    EXPECT_THAT([&] { io::ReadImage({folder / ""}); }, RefusesWith("3.dcm")) << kept;
    EXPECT_THAT([&] { io::ReadImage({folder / "3.dcm"}); }, RefusesWith("3.dcm")) << kept;
  }
}

TEST_P(OrdinaryFiles, BigEndianDetachedAndScaledFilesReadAsInStockItk) {
  for (const std::string name : {"nifti/anatomical.nii", "nrrd/BallBinary30x30x30.nhdr", "slicer/CTChest4.nrrd"}) {
    ExpectSamePhysicalImage(io::ReadImage({Copy(name)}), StockRead(Path(name)));
  }
  const std::string slice = "nrrd/BrainT1SliceBorder20DirectionPlus30.nhdr";
  ExpectSamePhysicalImage(io::ReadImage({Copy(slice)}), StockRead(Path(slice), 2));
  EXPECT_EQ(io::ReadWholeImage(Copy("nrrd/multishell-DWI-451dir.nhdr")).layout.components, 451);
}

TEST_P(OrdinaryFiles, ResampleAndSmoothTreatEveryVolume) {
  for (const auto& [name, last] : {std::pair{"nifti/functional.nii", 19}, {"nifti/example4d.nii.gz", 1}}) {
    const TestImage volume = StockReadVolume(Path(name), last);
    ExpectSamePhysicalImage(io::ReadImage({Copy(name), "It", last}), volume);
    StockWrite(volume, folder / "one.nrrd");
    Succeed({"smooth", folder / "one.nrrd", "--sigma", "5", "-o", folder / "smooth one.nrrd"});
    Succeed({"smooth", Path(name), "--sigma", "5", "-o", folder / "smooth.nrrd"});
    const TestImage alone = StockRead(folder / "smooth one.nrrd");
    const float largest = *std::max_element(alone.voxels.begin(), alone.voxels.end());
    EXPECT_THAT(StockReadVolume(folder / "smooth.nrrd", last).voxels,
                testing::Pointwise(testing::FloatNear(1e-5F * largest), alone.voxels));
    ExpectPromptRefusal({"register", Path(name), folder / "one.nrrd"}, "choose one with --fixed-volume");
  }
}

TEST_P(OrdinaryFiles, LabelsAndSegmentNamesSurviveResample) {
  for (const std::string name : {"slicer/Segmentation.seg.nrrd", "slicer/SegmentationOverlapping.seg.nrrd"}) {
    const io::Image before = io::ReadWholeImage(Path(name));
    const io::Image after = io::ReadWholeImage(Copy(name));
    ASSERT_EQ(after.size(), before.size());
    EXPECT_EQ(std::memcmp(after.data(), before.data(), before.size()), 0);
    EXPECT_EQ(after.layout.segments.at("Segment6_Name"), before.layout.segments.at("Segment6_Name"));
  }
}

TEST_P(OrdinaryFiles, TransformsAreAppliedAsStockItkAppliesThem) {
  io::PointList set;
  for (int count = 0; count < 200; ++count) {
    set.points.push_back(random.Uniform(0, 200) * random.Direction());
  }
  io::WritePoints(set, folder / "points.csv");
  for (const std::string name : {"BSplineLinearCompositeTransform.h5", "Bspline-f-m.tfm", "t1_to_mni.tfm",
                                 "t1_to_mni_affine.h5", "SubjectToTemplate0GenericAffine.mat"}) {
    const std::string path = Path("transforms/" + name);
    Succeed({"transform-points", folder / "points.csv", "--transform", path, "-o", folder / "moved.csv"});
    const std::vector<Vec3> moved = io::ReadPoints(folder / "moved.csv").points;
    const std::vector<Vec3> expected = StockTransformPoints(path, set.points);
    for (std::size_t index = 0; index < expected.size(); ++index) {
      ASSERT_LT(Norm(moved.at(index) - expected[index]), 1e-6) << name;
    }
    Succeed({"resample", Path("nifti/anatomical.nii"), "--transform", path, "-o", folder / "moved.nii"});
  }
  ExpectPromptRefusal({"resample", Path("nifti/anatomical.nii"), "--transform",
                       Path("transforms/elastix_TransformParameters.3D.affine.txt")},
                      "elastix parameter file, which is not read; convert it with 'transformix -def all");
}

TEST_P(OrdinaryFiles, ASeriesAsksWhichVolume) {
  io::ImageSource source{Path("nifti/example4d.nii.gz"), "It", std::nullopt, "--fixed-volume"};
  EXPECT_THAT([&] { io::ReadImage(source); }, RefusesWith("2 volumes or components; choose one with --fixed-volume"));
  source.volume = 2;
  EXPECT_THAT([&] { io::ReadImage(source); }, RefusesWith("from 0 to 1"));
}

TEST_P(OrdinaryFiles, LinearTransformsAreReadAndOthersRefused) {
  const std::string ants = Path("transforms/SubjectToTemplate0GenericAffine.mat");
  EXPECT_EQ(io::ReadLinearTransform(ants, 3, "It").offset.entries, StockReadTransform(ants).offset.entries);
  EXPECT_THAT([] { io::ReadLinearTransform(Path("transforms/BSplineLinearCompositeTransform.h5"), 3, "It"); },
              RefusesWith("not linear"));
}

ON_THE_HOST(OrdinaryFiles);

}  // namespace
}  // namespace cudafilters::image_reader_test
