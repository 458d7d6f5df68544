#include <sys/resource.h>
#include <zlib.h>

#include <csignal>
#include <cstring>

#include "Testing/CLI/files_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "io/transform_file.h"

namespace cudafilters::files_test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTooMuch = "claims more than the file holds";

std::string_view ValuesOf(const io::Image& image) {
  return {reinterpret_cast<const char*>(image.data()), image.size()};
}

std::string Patched(std::string bytes, std::size_t at, const std::string& patch) {
  return bytes.replace(at, patch.size(), patch);
}

std::string Replaced(std::string bytes, const std::string& old, const std::string& fresh) {
  return bytes.replace(bytes.find(old), old.size(), fresh);
}

std::string BigEndian(std::uint32_t value) {
  const std::string bytes = BytesOf(value);
  return {bytes.rbegin(), bytes.rend()};
}

class Files : public FilesFixture {
 protected:
  std::string Noise(const std::string& name, const Index3& size = {20, 18, 16}) {
    const Geometry grid = CentredGrid(size, {{1, 1, 1}}, size[2] == 1 ? 2 : 3);
    io::WriteImage(io::MakeImage(grid, PixelType::UInt8, [&](auto) { return random.Uniform(0, 255); }), folder / name);
    return folder / name;
  }

  std::map<std::string, std::string> Contents(const std::string& name) const {
    std::map<std::string, std::string> contents;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / name)) {
      contents[entry.path().filename()] = entry.is_directory() ? "" : ReadText(entry.path());
    }
    return contents;
  }

  // Runs a command that writes into "out", and then again with room for half and for all but a byte of each output.
  void ExpectFullDiskToChangeNothing(const Words& arguments) {
    fs::remove_all(folder / "out");
    Succeed(arguments);
    const auto before = Contents("out");
    constexpr std::size_t kRoomForTheMessage = 600;
    for (const auto& [name, bytes] : before) {
      for (const std::size_t room : {bytes.size() / 2, bytes.size() - 1}) {
        if (room >= kRoomForTheMessage) {
          SCOPED_TRACE(Concat(name, " in ", room, " bytes"));
          ExpectRefusal(RunUnder({"--ignore-signal=XFSZ", "prlimit", Concat("--fsize=", room)}, arguments), 1,
                        "check that the disk has room");
          EXPECT_TRUE(Contents("out") == before);
        }
      }
    }
  }
};

TEST_P(Files, ImagesTakeAnyLetterCaseAndSpacesAndAccents) {
  for (const std::string extension : {".NII", ".NII.GZ", ".NII.gz", ".Nii", ".HDR", ".IMG", ".NRRD", ".NHDR", ".MHA",
                                      ".MHD", ".mhd", ".VTK", ".TIF", ".PNG", ".GIPL.GZ", ".H5"}) {
    SCOPED_TRACE(extension);
    const std::string input = Noise("a.nii", {9, 8, extension == ".PNG" ? 1 : 7});
    const std::string path = folder / ("Zoë Müller/tête à 脳 é" + extension);
    Succeed({"resample", input, "-o", path});
    EXPECT_EQ(ValuesOf(io::ReadWholeImage(path)), ValuesOf(io::ReadWholeImage(input)));
    fs::remove_all(folder / "Zoë Müller");
  }
}

TEST_P(Files, TransformsTakeAnyLetterCaseAndSpacesAndAccents) {
  const Affine pose = random.Pose(20, 5);
  for (const std::string extension : {".H5", ".TFM", ".TXT", ".Mat"}) {
    const std::string path = folder / ("décalage à gauche" + extension);
    io::WriteTransform(pose, {}, 3, path);
    EXPECT_LT(Norm(io::ReadLinearTransform(path, 3, "It").offset - pose.offset), 1e-9) << extension;
  }
  io::Image field(CentredGrid({3, 3, 3}, {{1, 1, 1}}), PixelType::Float32, {3, io::PixelKind::Vector});
  std::fill_n(reinterpret_cast<float*>(field.data()), field.size() / sizeof(float), 2.0F);
  for (const std::string name : {"champ é.NII.gz", "champ é.MHA"}) {
    io::WriteImage(field, folder / name);
    const std::string points = Put("points é.CSV", "0,0,0\n");
    Succeed({"transform-points", points, "--transform", folder / name, "-o", folder / "moved é.CSV"});
    EXPECT_THAT(ReadText(folder / "moved é.CSV"), testing::HasSubstr("2,2,2"));
  }
}

TEST_P(Files, AnImageHeaderThatClaimsTooMuchIsRefusedAtOnce) {
  const auto expect = [&](const std::string& name, const std::string& bytes, const std::string& words) {
    SCOPED_TRACE(name);
    ExpectPromptRefusal({"resample", Put(name, bytes)}, words);
  };
  for (const auto& [side, words] : {std::pair<short, std::string>{2000, kTooMuch}, {30000, "above the limit"}}) {
    const std::string nifti = Patched(ReadText(Noise("a.nii")), 42, BytesOf(side, side, side));
    expect("a.nii", nifti, words);
    gzFile packed = gzopen((folder / "b.nii.gz").c_str(), "wb");
    gzfwrite(nifti.data(), 1, nifti.size(), packed);
    gzclose(packed);
    ExpectPromptRefusal({"resample", folder / "b.nii.gz"}, words);
    const std::string sizes = Concat(side, " ", side, " ", side);
    for (const std::string name : {"a.nrrd", "a.nhdr", "a.mha", "a.mhd", "a.vtk"}) {
      expect(name, Replaced(ReadText(Noise(name)), "20 18 16", sizes), words);
    }
    expect("a.nrrd", Replaced(ReadText(folder / "a.nrrd"), "encoding: raw", "encoding: gzip"), words);
    expect("a.mha", Replaced(ReadText(folder / "a.mha"), "CompressedData = False", "CompressedData = True"), words);

    const std::uint32_t width = 30 * side;
    const std::string png = Patched(ReadText(Noise("a.png", {20, 18, 1})), 16, BigEndian(width) + BigEndian(width));
    expect("a.png", Patched(png, 29, BigEndian(crc32(0, reinterpret_cast<const Bytef*>(png.data()) + 12, 17))), words);
    std::string tiff = "II" + BytesOf<short, int, short>(42, 8, 7);
    for (const auto& [tag, value] : std::map<short, std::uint32_t>{
             {256, width}, {257, width}, {258, 8}, {259, 5}, {262, 1}, {273, 98}, {279, 100}}) {
      tiff += BytesOf<short, short, int>(tag, 4, 1) + BytesOf(value);
    }
    expect("a.tif", tiff + std::string(104, '\0'), words);
  }
}

TEST_P(Files, ATransformThatClaimsTooMuchOrIsCutShortIsRefusedAtOnce) {
  const std::string image = Noise("a.nii");
  const auto expect = [&](const std::string& name, const std::string& bytes, const std::string& words) {
    SCOPED_TRACE(name);
    ExpectPromptRefusal({"resample", image, "--transform", Put(name, bytes)}, words);
  };
  const std::string text = "#Insight Transform File V1.0\nTransform: ";
  for (const std::string type : {"BSpline", "BSplineDeformable", "DisplacementField"}) {
    expect("a.tfm",
           Concat(text, type, "Transform_double_3_3\nParameters: 0 0 0\n",
                  "FixedParameters: 900 900 900 0 0 0 1 1 1 1 0 0 0 1 0 0 0 1\n"),
           kTooMuch);
  }
  expect("a.tfm", text + "AffineTransform_double_3_3\nParameters: 1 0 0 0 1", "parameters are missing");
  io::Image field(CentredGrid({5, 6, 7}, {{1, 1, 1}}), PixelType::Float64, {3});
  std::memset(field.data(), 0, field.size());
  io::WriteTransform(TransformChain::Displacement(field.view(), nullptr), {}, 3, folder / "a.h5");
  expect("a.h5", Replaced(ReadText(folder / "a.h5"), BytesOf(5.0, 6.0, 7.0), BytesOf(900.0, 900.0, 900.0)), kTooMuch);
  io::WriteTransform(Affine{}, {}, 3, folder / "a.mat");
  expect("a.mat", Patched(ReadText(folder / "a.mat"), 4, BytesOf(2'000'000'000)), kTooMuch);
}

TEST_P(Files, AnFslMatrixIsRefusedWithTheWayToConvertIt) {
  const std::string matrix =
      Put("flirt.mat", "0.99  -1e-02  0  3.5  \n0.01  0.99  0  -2  \n0  0  1  0  \n0  0  0  1  \n");
  ExpectPromptRefusal({"resample", Noise("a.nii"), "--transform", matrix}, "FILE -fsl2ras -oitk");
}

TEST_P(Files, AFullDiskLeavesAnEarlierImageWholeInEveryFormat) {
  const std::string volume = Noise("a.nii");
  for (const std::string extension :
       {"nii", "nii.gz", "hdr", "img.gz", "nrrd", "nhdr", "mha", "mhd", "vtk", "gipl", "gipl.gz", "tif", "mrc", "h5"}) {
    ExpectFullDiskToChangeNothing({"resample", volume, "-o", folder / ("out/a." + extension)});
  }
  const std::string slice = Noise("b.nii", {90, 80, 1});
  for (const std::string extension : {"png", "jpg", "bmp"}) {
    ExpectFullDiskToChangeNothing({"resample", slice, "-o", folder / ("out/a." + extension)});
  }
}

TEST_P(Files, AFullDiskLeavesEarlierResultsOfOtherCommandsWhole) {
  const std::string image = Noise("a.nii");
  fs::create_directory(folder / "out");
  Put("out/transform.h5", "earlier");
  const Words pair{"register", image, image, "--initial", "header", "--iterations", "0", "-o", folder / "out"};
  ExpectRefusal(RunUnder({"--ignore-signal=XFSZ", "prlimit", "--fsize=5000"}, pair), 1, "check that the disk has room");
  EXPECT_THAT(Contents("out"), testing::ElementsAre(testing::Pair("transform.h5", "earlier")));
  ExpectFullDiskToChangeNothing({"histogram", image, "--bins", "200", "-o", folder / "out/a.json"});
  ExpectFullDiskToChangeNothing({"overlap", image, image, "-o", folder / "out/a.csv"});
}

TEST_P(Files, NoWriterOfTransformsPassesOverAFullDisk) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{100, before.rlim_max};
  for (const std::string name : {"a.h5", "a.tfm", "a.mat"}) {
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &full);
    const bool refused = testing::Value([&] { io::WriteTransform(Affine{}, {}, 3, folder / name); },
                                        testing::Throws<std::system_error>());
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
    EXPECT_TRUE(refused) << name;
  }
}

// The file-size limit's signal ends the process in the middle of a write, with no chance to tidy up.
TEST_P(Files, AKillInMidWriteLeavesEarlierOutputsWhole) {
  const std::string image = Noise("a.nii");
  for (const std::string name : {"out/a.nii.gz", "out/b.mhd"}) {
    Succeed({"resample", image, "-o", folder / name});
    const Words smooth{"smooth", image, "--sigma", "2", "-o", folder / name};
    EXPECT_EQ(RunUnder({"--default-signal=XFSZ", "prlimit", "--fsize=3000"}, smooth).status, -SIGXFSZ);
    EXPECT_EQ(ValuesOf(io::ReadWholeImage(folder / name)), ValuesOf(io::ReadWholeImage(image)));
    Succeed(smooth);
  }
}

TEST_P(Files, AnOutputThatIsAlsoAnInputLosesNothing) {
  fs::create_directory(folder / "in");
  for (const std::string name : {"in/a.nii", "in/b.HDR", "in/c.mhd", "in/d.nhdr"}) {
    Noise(name);
  }
  fs::create_symlink("a.nii", folder / "in/link.nii");
  fs::rename(folder / "in/c.mhd", folder / "in/renamed.mhd");
  fs::rename(folder / "in/d.nhdr", folder / "in/renamed.nhdr");
  const auto before = Contents("in");
  for (const auto& [input, output] : std::map<std::string, std::string>{{"a.nii", "../in/a.nii"},
                                                                        {"link.nii", "a.nii"},
                                                                        {"b.HDR", "b.IMG"},
                                                                        {"renamed.mhd", "c.mhd"},
                                                                        {"renamed.nhdr", "d.mhd"}}) {
    ExpectRefusal(Run({"smooth", folder / ("in/" + input), "--sigma", "1", "-o", folder / ("in/" + output)}), 2,
                  "would replace an input");
    EXPECT_TRUE(Contents("in") == before) << input;
  }
}

ON_THE_HOST(Files);

}  // namespace
}  // namespace cudafilters::files_test
