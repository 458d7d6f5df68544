#include "Testing/CLI/files_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "core/resampling/transform_points.h"
#include "io/transform_file.h"

namespace cudafilters::transform_files_test {
namespace {

const Vec3 kPoint{{10, 20, 30}};
const Affine kFlip{Diagonal({{-1, -1, 1}}), {}};
const Affine kMotion{1.05 * Rotation({{1, 2, 3}}, 0.2), {{3, -4, 5}}};  // In LPS.

struct Marks {
  short intent = 1007;
  float type = 0;
  std::string name{};
  std::string description{};
};

class TransformFiles : public FilesFixture {
 protected:
  /// A NIfTI file, byte by byte, with `vector(place in RAS)` in each of 11³ voxels.
  template <class Vector>
  std::string Nifti(const Marks& marks, const Vector& vector) const {
    std::string bytes(352, '\0');
    const auto put = [&](std::size_t at, const std::string& part) { bytes.replace(at, part.size(), part); };
    put(0, BytesOf(348));
    put(40, BytesOf<short, short, short, short, short, short>(5, 11, 11, 11, 1, 3));
    put(56, BytesOf(marks.type));
    put(68, BytesOf<short, short, short>(marks.intent, 16, 32));
    put(76, BytesOf(1.F, 12.F, 12.F, 12.F, 1.F, 1.F, 1.F, 1.F, 352.F));
    put(148, marks.description);
    put(254, BytesOf<short>(1));
    put(280, BytesOf(12.F, 0.F, 0.F, -60.F, 0.F, 12.F, 0.F, -60.F, 0.F, 0.F, 12.F, -60.F));
    put(328, marks.name);
    put(344, "n+1");
    for (int at = 0; at < 3 * 1331; ++at) {
      const Vec3 place = 12 * ToVec3({at % 11 - 5, at / 11 % 11 - 5, at / 121 % 11 - 5});
      bytes += BytesOf(static_cast<float>(vector(place)[at / 1331]));
    }
    return Put("field.nii", bytes);
  }
  static double Miss(const std::string& path, const Vec3& expected, bool inverted = false) {
    return Norm(TransformPoints(io::ReadTransforms({{path, inverted}}, 3), {kPoint})[0] - expected);
  }
  static auto Reading(const std::string& path) {
    return [path] { io::ReadTransform(path, 3, "The transform"); };
  }

  const Affine inRas = kFlip * kMotion * kFlip;
};

TEST_P(TransformFiles, C3dsClassIsRead) {
  for (const std::string precision : {"double", "float"}) {
    const std::string text = "#Insight Transform File V1.0\n#Transform 0\nTransform: MatrixOffsetTransformBase_" +
                             precision + "_3_3\nParameters: 0 -1 0 1 0 0 0 0 1 3 4 5\nFixedParameters: 1 0 0\n";
    EXPECT_LT(Miss(Put("a.tfm", text), {{-16, 13, 35}}), 1e-12);
  }
}

TEST_P(TransformFiles, NiftyRegsAndSpmsFieldsAreInRas) {
  const auto shift = [&](const Vec3& place) { return inRas(place) - place; };
  EXPECT_LT(Miss(Nifti({1007, 1, "NREG_TRANS"}, shift), kMotion(kPoint)), 1e-4);
  for (const Marks& marks : {Marks{1007, 0, "NREG_TRANS"}, Marks{1007, 0, "Mapping", "Deformation field"},
                             Marks{0, 0, "", "Deformation"}, Marks{0, 0, "", "Inverse Deformation"}}) {
    EXPECT_LT(Miss(Nifti(marks, inRas), kMotion(kPoint)), 1e-4) << marks.name << marks.description;
  }
  EXPECT_LT(Miss(Nifti({}, [&](const Vec3& place) { return kFlip(shift(place)); }), kMotion(kPoint)), 1e-4);
  EXPECT_THAT(Reading(Nifti({1007, 2, "NREG_TRANS"}, inRas)), RefusesWith("reg_transform -ref FIXED -disp"));
  EXPECT_THAT(Reading(Nifti({}, inRas)), RefusesWith("holds positions in RAS"));
  EXPECT_THAT(Reading(Nifti({2006}, shift)), RefusesWith("a warp of FSL's"));
  EXPECT_THAT(Reading(Nifti({1007, 0, "Mapping"}, [](auto) { return kPoint; })), RefusesWith("holds no positions"));
}

TEST_P(TransformFiles, SlicersModellingFieldStandsForItsInverse) {
  const auto field = [&](const std::string& direction) {
    std::string bytes =
        "NRRD0004\ntype: double\ndimension: 4\nspace: left-posterior-superior\nsizes: 3 11 11 11\nendian: little\n"
        "space directions: none (12,0,0) (0,12,0) (0,0,12)\nkinds: vector domain domain domain\nencoding: raw\n"
        "space origin: (-60,-60,-60)\ndisplacement field type:=" +
        direction + "\n\n";
    for (int at = 0; at < 1331; ++at) {
      const Vec3 place = 12 * ToVec3({at % 11 - 5, at / 11 % 11 - 5, at / 121 - 5});
      bytes += BytesOf(kMotion(place) - place);
    }
    return Put("field.nrrd", bytes);
  };
  EXPECT_LT(Miss(field("resampling"), kMotion(kPoint)), 1e-9);
  EXPECT_LT(Miss(field("modeling"), Inverse(kMotion)(kPoint)), 0.05);
  EXPECT_LT(Miss(field("modeling"), kMotion(kPoint), true), 1e-9);
  EXPECT_THAT(Reading(field("other")), RefusesWith("displacement field type 'other'"));
}

TEST_P(TransformFiles, SoundFilesOfOtherProgramsAreNamedAndNotCalledDamaged) {
  const std::string xfm =
      "MNI Transform File\nTransform_Type = Linear;\nLinear_Transform =\n1 0 0 3\n0 1 0 4\n0 0 1 5;\n";
  const std::string itk = "#Insight Transform File V1.0\nTransform: ";
  for (const auto& [name, text, words] : std::vector<std::array<std::string, 3>>{
           {"a.xfm", xfm, "MNI .xfm"},
           {"a.txt", xfm, "MNI .xfm"},
           {"a.lta", "type = 1\n", "FreeSurfer"},
           {"a_sn.mat", "MATLAB 5.0 MAT-file", "SPM"},
           {"a.tfm", itk + "InverseBSplineTransform_double_3_3\n", "Slicer has inverted"},
           {"a.tfm", itk + "NovelTransform_double_3_3\nParameters: 1\nFixedParameters: 0 0 0\n", "a NovelTransform"}}) {
    EXPECT_THAT(Reading(Put(name, text)), testing::AllOf(RefusesWith(words), testing::Not(RefusesWith("damaged"))));
  }
  EXPECT_THAT([&] { io::WriteTransform(kMotion, {}, 3, folder / "b.xfm"); }, RefusesWith("end it with .h5"));
}

TEST_P(TransformFiles, MistypedParametersAreRefused) {
  const auto typed = [&](const std::string& type, const std::string& parameters, const std::string& mark = "") {
    return Put("a.tfm", Concat(mark, "#Insight Transform File V1.0\nTransform: ", type,
                               "Transform_double_3_3\nParameters: ", parameters, "\nFixedParameters: 0 0 0\n"));
  };
  EXPECT_LT(Miss(typed("Euler3D", "0 0 0\t5.5 6 7 \r"), {{15.5, 26, 37}}), 1e-12);
  EXPECT_THAT(Reading(typed("VersorRigid3D", "0, 0, 0, 5, 6, 7")), RefusesWith("plain number"));
  EXPECT_THAT(Reading(typed("Euler3D", "0 0 0 5 6 7,5")), RefusesWith("plain number"));
  EXPECT_THAT(Reading(typed("Euler3D", "0 0 0 5 6")), RefusesWith("5 parameters, not 6"));
  EXPECT_THAT(Reading(typed("Affine", "1 0 0 5 0 1 0 6 0 0 1 7 0 0 0 1")), RefusesWith("16 parameters, not 12"));
  EXPECT_THAT(Reading(typed("Euler3D", "0 0 0 5 6 7", "\xEF\xBB\xBF")), RefusesWith("byte-order mark"));
}

TEST_P(TransformFiles, NoCutOfAFileIsTakenForAnotherTransform) {
  for (const std::string name : {"a.tfm", "a.mat", "a.h5"}) {
    io::WriteTransform(kMotion, {{1.5, -2.25, 0.123456789}}, 3, folder / name);
    const std::string whole = ReadText(folder / name);
    EXPECT_LT(Miss(folder / name, kMotion(kPoint)), 1e-12);
    for (std::size_t length = 0; length < whole.size(); length += name == "a.h5" ? 500 : 1) {
      EXPECT_THAT(Reading(Put("cut" + name, whole.substr(0, length))), RefusesWith("cut" + name)) << length;
    }
  }
}

// The larger field fills three chunks and part of a fourth.
TEST_P(TransformFiles, StockItkReadsCompressedFieldsToTheBit) {
  std::vector<TransformChain> fields;
  for (const Geometry& grid : {random.Grid({70, 66, 62}, 1), random.Grid({5, 6, 7}, 20)}) {
    const auto vectors = std::make_shared<std::vector<float>>(3 * grid.Voxels());
    std::generate(vectors->begin(), vectors->end(), [&] { return std::round(random.Uniform(-8, 8)) / 4; });
    const Pixels pixels{vectors->data(), PixelType::Float32, DenseStrides(grid.size, 3), 3};
    fields.push_back(TransformChain::Displacement({pixels, grid}, vectors));
  }
  const TransformChain chain = fields[0].Then(fields[1]).Then(kMotion);
  io::WriteTransform(chain, {}, 3, folder / "warp.h5");
  EXPECT_LT(std::filesystem::file_size(folder / "warp.h5"), 2 * 3 * 70 * 66 * 62);

  const Geometry& grid = fields[0].steps()[0].field.geometry;
  std::vector<Vec3> points;
  for (std::int64_t at = grid.Voxels() - 1; at >= 0; at -= 101) {
    points.push_back(grid.IndexToPhysical()(ToVec3(IndexAt(at, grid.size))));
  }
  const std::vector<Vec3> expected = TransformPoints(chain, points);
  const std::vector<Vec3> stock = StockTransformPoints(folder / "warp.h5", points);
  for (std::size_t at = 0; at < points.size(); ++at) {
    ASSERT_LT(Norm(stock[at] - expected[at]), 1e-9) << at;
  }
}

ON_THE_HOST(TransformFiles);

}  // namespace
}  // namespace cudafilters::transform_files_test
