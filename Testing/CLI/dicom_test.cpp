#include "Testing/CLI/files_fixture.h"

namespace cudafilters::dicom_test {
namespace {

using Short = std::uint16_t;

// Writes little-endian DICOM without GDCM's help.
struct Dicom {
  Dicom(const std::string& modality, const std::string& sopClass, int series, int instance) {
    Set(0x00080016, "UI", "1.2.840.10008.5.1.4.1.1." + sopClass);
    Set(0x00080018, "UI", Concat("2.25.", series, ".", instance)).Set(0x00080060, "CS", modality);
    Set(0x0020000E, "UI", Concat("2.25.", series)).Set(0x00200011, "IS", Concat(series));
  }

  Dicom& Set(std::uint32_t tag, const std::string& kind, const std::string& value) {
    elements[tag] = {kind, value + std::string(value.size() % 2, kind == "UI" ? '\0' : ' ')};
    return *this;
  }

  // Frames of 3 columns, 2 mm apart, and 2 rows, 5 mm apart. The values count up from `first`.
  template <class Value>
  Dicom& SetPixels(int frames, Value first, double z) {
    std::string pixels;
    for (int index = 0; index < 6 * frames; ++index) {
      pixels += BytesOf<Value>(first + index);
    }
    constexpr Short kBits = 8 * sizeof(Value);
    Set(0x00200032, "DS", Concat("10\\20\\", z)).Set(0x00200037, "DS", R"(1\0\0\0\1\0)").Set(0x00280030, "DS", "5\\2");
    Set(0x00280004, "CS", "MONOCHROME2").Set(0x7FE00010, "OW", pixels);
    for (const auto& [element, value] : std::map<int, Short>{
             {2, 1}, {0x10, 2}, {0x11, 3}, {0x100, kBits}, {0x101, kBits}, {0x102, kBits - 1}, {0x103, 0}}) {
      Set(0x00280000 + element, "US", BytesOf(value));
    }
    return *this;
  }

  // The oldest form has no preamble, and does not state the kinds of its elements.
  std::string Bytes(bool oldest = false) const {
    std::string bytes;
    if (!oldest) {
      bytes = std::string(128, '\0') + "DICM" + BytesOf<Short, Short>(2, 0x10) + "UI" + BytesOf<Short>(20) +
              "1.2.840.10008.1.2.1" + '\0';
    }
    for (const auto& [tag, element] : elements) {
      const auto& [kind, value] = element;
      const std::string length = BytesOf<std::uint32_t>(value.size());
      bytes += BytesOf<Short, Short>(tag >> 16U, tag);
      bytes +=
          oldest ? length : kind + (kind == "OW" || kind == "SQ" ? BytesOf<Short>(0) + length : length.substr(0, 2));
      bytes += value;
    }
    return bytes;
  }

  std::map<std::uint32_t, std::pair<std::string, std::string>> elements;
};

Dicom Slice(int series, int index) {
  return Dicom("CT", "2", series, index).SetPixels<Short>(1, 100 * series + 6 * index, 3 * index);
}

template <class Value = std::uint32_t>
Dicom Dose(const std::string& offsets, Value first = 3'000'000'000, int instance = 1) {
  Dicom dose("RTDOSE", "481.2", 9, instance);
  dose.SetPixels(3, first, 30).Set(0x00280008, "IS", "3").Set(0x30040002, "CS", "GY");
  return dose.Set(0x3004000C, "DS", offsets).Set(0x3004000E, "DS", "2e-8");
}

double ValueAt(const io::Image& image, const Vec3& point) {
  const Vec3 index = image.geometry.PhysicalToIndex()(point);
  Index3 voxel{};
  for (int axis = 0; axis < 3; ++axis) {
    voxel[axis] = std::clamp<std::int64_t>(std::llround(index[axis]), 0, image.geometry.size[axis] - 1);
  }
  return Norm(index - ToVec3(voxel)) < 1e-4 ? image.view().pixels.Load(voxel) : NAN;
}

class DicomFiles : public FilesFixture {
 protected:
  void PutSeries(const std::string& within, int series) const {
    for (int index = 0; index < 4; ++index) {
      Put(Concat(within, "/IM", 9 - index),
          Slice(series, index).Set(0x0008103E, "LO", Concat("Scan 1/", series, " @home")).Bytes());
    }
  }

  io::Image Read(const std::string& name) const { return io::ReadImage({folder / name}); }

  void ExpectSeries(const std::string& name, int series) const {
    EXPECT_EQ(ValueAt(Read(name), {{14, 25, 9}}), 100 * series + 23) << name;
  }
};

TEST_P(DicomFiles, ADoseIsReadInGrayAtItsFrameOffsets) {
  struct Case {
    std::string offsets, axes;
    Vec3 last;  // The place of the last stored value.
  };
  for (const auto& [offsets, axes, last] :
       {Case{R"(0\2.5\5)", R"(1\0\0\0\1\0)", {{14, 25, 35}}}, Case{R"(30\32.5\35)", R"(1\0\0\0\1\0)", {{14, 25, 35}}},
        Case{R"(0\-4\-8)", R"(1\0\0\0\1\0)", {{14, 25, 22}}}, Case{R"(30\26\22)", R"(1\0\0\0\1\0)", {{14, 25, 22}}},
        Case{R"(0\4\8)", R"(-1\0\0\0\1\0)", {{6, 25, 22}}}, Case{R"(0\4\8)", R"(1\0\0\0\0\-1)", {{14, 28, 25}}}}) {
    Put("dose/RD", Dose<Short>(offsets, 40000).Set(0x3004000E, "DS", ".001").Set(0x00200037, "DS", axes).Bytes());
    const io::Image dose = Read("dose");
    EXPECT_NEAR(ValueAt(dose, {{10, 20, 30}}), 40, 1e-5) << offsets;
    EXPECT_NEAR(ValueAt(dose, last), 40.017, 1e-5) << offsets;
  }
  for (const bool oldest : {false, true}) {
    Succeed({"resample", Put("RD.DCM", Dose(R"(0\2\4)").Bytes(oldest)), "-o", folder / "dose.nii"});
    EXPECT_EQ(ValueAt(Read("dose.nii"), {{14, 25, 34}}), 60);
  }
}

TEST_P(DicomFiles, ADoseThatCannotBePlacedIsRefused) {
  const auto refusal = [&](const Dicom& dose, const std::string& words) {
    EXPECT_THAT([&] { io::ReadImage({Put("dose.dcm", dose.Bytes())}); }, RefusesWith(words));
  };
  refusal(Dose(R"(0\2\6)"), "uneven steps in its GridFrameOffsetVector");
  refusal(Dose(R"(0\0\0)"), "uneven steps in its GridFrameOffsetVector");
  refusal(Dose(R"(7\8\9)"), "starts neither at 0 nor");
  refusal(Dose(R"(0\2)"), "2 numbers in its GridFrameOffsetVector");
  refusal(Dose(R"(0\2\4)").Set(0x3004000E, "DS", ""), "DoseGridScaling");
  refusal(Dicom("RTDOSE", "481.2", 9, 1), "without a dose grid");
}

TEST_P(DicomFiles, OtherObjectsAreRefusedByNameAndDoNotSpoilAFolder) {
  PutSeries("ct", 1);
  Put("ct/notes.txt", "Planning CT");
  const std::vector<std::pair<Dicom, std::string>> objects{
      {{"RTSTRUCT", "481.3", 1, 7}, "DICOM RTSTRUCT (a set of contours)"},
      {{"RTPLAN", "481.5", 3, 1}, "DICOM RTPLAN"},
      {Dicom("SEG", "66.4", 4, 1).SetPixels<Short>(1, 0, 0), "DICOM SEG"},
      {{"REG", "66.1", 5, 1}, "DICOM REG"},
      {{"SR", "88.22", 6, 1}, "structured report"},
      {{"DOC", "104.1", 7, 1}, "Encapsulated PDF"}};
  for (const auto& [object, words] : objects) {
    const std::string modality = object.elements.at(0x00080060).second;
    for (const bool oldest : {false, true}) {
      const std::string path = Put(Concat("ct/", modality, "/", oldest), object.Bytes(oldest));
      ExpectRefusal(Run({"resample", path, "-o", folder / "new/a.nii"}), 2, words);
    }
    EXPECT_THAT([&] { Read("ct/" + modality); }, RefusesWith(words));
  }
  ExpectSeries("ct", 1);
  EXPECT_THAT([&] { Read("ct@rtstruct"); }, RefusesWith("a set of contours"));
  ExpectPromptRefusal({"resample", folder / "ct", "--transform", folder / "ct/REG /0"}, "DICOM REG");
}

TEST_P(DicomFiles, SeveralSeriesAreListedAndChosenByASuffix) {
  PutSeries("a@b é/STUDY/1", 1);
  PutSeries("a@b é/STUDY/copy", 1);
  PutSeries("a@b é/STUDY/2", 2);
  Put("a@b é/dose.dcm", Dose(R"(0\2\4)").Bytes());
  Put("a@b é/DICOMDIR", "");
  const std::string root = folder / "a@b é";
  for (const std::string& path : {root, root + "/DICOMDIR"}) {
    ExpectPromptRefusal({"resample", path},
                        "holds 3 DICOM series; choose one by following the folder's name with @1 (CT 'Scan 1/1 @home', "
                        "4 files), @2 (CT 'Scan 1/2 @home', 4 files) or @RTDOSE (RTDOSE, dose.dcm).");
  }
  for (const std::string choice : {"@2", "/@2", "/DICOMDIR@2", "@scan 1/2 @home", "@2.25.2", "/STUDY/2"}) {
    ExpectSeries("a@b é" + choice, 2);
  }
  EXPECT_THAT([&] { Read("a@b é@CT"); }, RefusesWith("matches 2 DICOM series"));
  EXPECT_THAT([&] { Read("a@b é@MR"); }, RefusesWith("matches 0 DICOM series"));
  Succeed({"resample", root + "@RTDOSE", "--reference", root + "@1", "-o", folder / "dose.nii"});
  Succeed({"overlap", root + "@1", root + "@2", "-o", folder / "overlap.csv"});
  Succeed({"mahalanobis", root + "@1", root + "@2", "-o", folder / "far.nii"});
  Put("a@b é/beam.dcm", Dose<Short>(R"(0\2\4)", 0, 2).Bytes());
  EXPECT_THAT([&] { Read("a@b é@RTDOSE"); }, RefusesWith("@2.25.9.2 (RTDOSE, beam.dcm)"));
  EXPECT_EQ(ValueAt(Read("a@b é@2.25.9.2"), {{10, 20, 30}}), 0);
}

TEST_P(DicomFiles, ALastSliceThatIsCutAnywhereIsNotDropped) {
  PutSeries("ct", 1);
  const std::string last = Slice(1, 4).Bytes();
  for (std::size_t size = 0; size < last.size(); ++size) {
    Put("ct/last.dcm", last.substr(0, size));
    EXPECT_THAT([&] { Read("ct"); }, RefusesWith("last.dcm")) << size;
  }
}

TEST_P(DicomFiles, AHeaderThatClaimsTooMuchIsRefusedAtOnce) {
  Dicom wide = Slice(1, 0).Set(0x00280010, "US", BytesOf<Short>(60000)).Set(0x00280011, "US", BytesOf<Short>(60000));
  ExpectPromptRefusal({"resample", Put("a.dcm", wide.Bytes())}, "claims more than the file holds");
  ExpectPromptRefusal({"resample", Put("a.dcm", wide.Set(0x00280008, "IS", "9").Bytes())}, "above the limit");
  ExpectPromptRefusal({"resample", Put("a.dcm", Dose("0").Set(0x00280008, "IS", "99999999").Bytes())}, "claims more");
  const std::string item = BytesOf<Short, Short, int, Short, Short>(0xFFFE, 0xE000, 12, 9, 0x10) + "OB" +
                           BytesOf<Short, int>(0, 2'000'000'000);
  ExpectPromptRefusal({"resample", Put("a.dcm", Slice(1, 0).Set(0x00081140, "SQ", item).Bytes())}, "is truncated");
}

TEST_P(DicomFiles, NoOutputReplacesASliceOfItsInput) {
  PutSeries("ct", 1);
  const std::string slice = Put("ct/4.dcm", Slice(1, 4).Bytes());
  ExpectRefusal(Run({"resample", folder / "ct@CT", "-o", slice}), 2, "would replace an input");
  EXPECT_EQ(ReadText(slice), Slice(1, 4).Bytes());
  Succeed({"resample", folder / "ct", "-o", folder / "ct/ct.nii"});
  Succeed({"resample", folder / "ct", "-o", folder / "ct/ct.nii"});
}

ON_THE_HOST(DicomFiles);

}  // namespace
}  // namespace cudafilters::dicom_test
