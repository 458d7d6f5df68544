// Gives libFuzzer's inputs to the parser that CUDAFILTERS_PARSER names, and writes back what it accepts.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

#include "Testing/Fuzz/input_file.h"
#include "core/base/error.h"
#include "core/formats/field_kinds.h"
#include "core/formats/fields.h"
#include "core/formats/nifti_file.h"
#include "core/formats/nrrd.h"
#include "core/formats/reading.h"
#include "core/formats/stored_voxels.h"
#include "core/formats/tiff.h"
#include "core/formats/truncation.h"
#include "core/resampling/transform_chain.h"
#include "io/covariance_file.h"
#include "io/point_formats.h"
#include "io/sets_file.h"
#include "io/surfaces/damage.h"
#include "io/surfaces/obj_file.h"
#include "io/transform_claims.h"

namespace cudafilters {
namespace {

void ReadAndWritePoints(io::PointList (*read)(const std::string&, const std::string&), const InputFile& file) {
  Allowing<InputError>([&] {
    const io::PointList set = read(file.path, "It");
    io::ColumnsText(set, ".csv");
    io::FcsvText(set);
    io::MarkupsText(set);
  });
}

void Table(std::string_view bytes) {
  const InputFile file(bytes, ".csv");
  ReadAndWritePoints(io::ReadColumns, file);
  io::PointList set;
  set.points.resize(2);
  Allowing<InputError>([&] { io::ReadCovariances(file.path, set); });
}

void Markups(std::string_view bytes) {
  const bool json = bytes.rfind('{', 0) == 0;
  ReadAndWritePoints(json ? io::ReadMarkups : io::ReadFcsv, {bytes, json ? ".mrk.json" : ".fcsv"});
}

void Sets(std::string_view bytes) {
  Allowing<InputError>([&] { io::ReadSets(InputFile(bytes, ".csv").path, bytes.size() % 2 == 0); });
}

void Surface(std::string_view bytes) {
  const InputFile file(bytes, ".obj");
  io::IsCutShort(file.path, ".stl");
  io::IsCutShort(file.path, ".ply");
  Allowing<InputError>([&] {
    const io::ObjFile obj(file.path, "It");
    obj.Text(obj.points, obj.HasPointNormals() ? obj.normals : std::vector<Vec3>{});
  });
}

// In place of ITK and zlib, whose own faults are not looked for. Nothing is compressed.
class NoDecoders final : public formats::Decoders {
 public:
  std::string FormatOf(const std::string& /*path*/) const override { return {}; }
  formats::ItkHeader ReadHeader(const std::string& /*path*/, const std::string& /*format*/) const override {
    throw formats::Damage();
  }
  void ReadVoxels(const std::string& /*path*/, const std::string& /*format*/,
                  formats::Image& /*image*/) const override {}
  formats::ByteSource OpenGzip(const std::string& /*path*/) const override { throw formats::Damage(); }
  std::string Inflate(std::string_view deflated) const override { return std::string(deflated); }
};

void TurnAndWrite(const formats::Image& image) {
  const Affine turn{Rotation({{1, 2, 3}}, 1), {}};
  const formats::ScratchFolder folder;
  formats::WriteNifti(image.view(), formats::Moved(image.layout, image.geometry, image.geometry, turn),
                      folder / "a.nii");
}

void ReadAndWriteImage(const InputFile& file) {
  Allowing<InputError>([&] { TurnAndWrite(formats::ReadImageFile(file.path, "It", NoDecoders())); });
}

void Nifti(std::string_view bytes) {
  ReadAndWriteImage({bytes, ".nii"});
}

void Transform(std::string_view bytes) {
  Allowing<InputError>([&] { formats::KindOfField(formats::MarksOfField(bytes), "It"); });
  for (const char* extension : {".tfm", ".mat"}) {
    Allowing<InputError>([&] { io::CheckTransformFile(InputFile(bytes, extension).path, "It"); });
  }
}

Geometry SmallGrid(std::int64_t slices) {
  return Geometry().Resized({2, 2, slices});
}

// The header's own lines stand in for the fields that ITK would find.
void Header(std::string_view bytes) {
  for (const char* extension : {".nrrd", ".mha"}) {
    const InputFile file(bytes, extension);
    const formats::StoredVoxels stored(file.path);
    formats::Image image(SmallGrid(1), PixelType::UInt8, {1, formats::PixelKind::Scalar, {{2, 1, 0}}});
    std::memset(image.data(), 0, image.size());
    Allowing<InputError>([&] { formats::ApplyNrrdUnits(stored.fields, image.geometry, image.layout, "It"); });
    const std::string text(bytes.substr(0, 200));
    formats::Adopt(image.layout, {{"measurement frame", formats::NrrdFrame(stored.fields)},
                                  {"DWMRI_b-value", text},
                                  {"DWMRI_gradient_0000", formats::FieldText(stored.fields, "space origin")}});
    TurnAndWrite(image);
    formats::ItkHeader header;
    header.size = {4, 4};
    for (const char* format : {"Nrrd", "Meta", "PNG", "JPEG", "BMP", "VTK", "MRC", "Gipl"}) {
      Allowing<formats::Damage>([&] { formats::RequireWhole(file.path, format, header, 16, NoDecoders()); });
    }
  }
}

void Tiff(std::string_view bytes) {
  Allowing<std::runtime_error>([&] {
    const formats::TiffStack stack(InputFile(bytes, ".tif").path, "It");
    for (const std::int64_t pages : {1, 2, 4, 8}) {
      Allowing<InputError>([&] { stack.Arranged(formats::Image(SmallGrid(pages), PixelType::UInt16)); });
    }
  });
}

void Dicom(std::string_view bytes) {
  ReadAndWriteImage({bytes, ".dcm"});
}

using Parser = void (*)(std::string_view);

Parser ChosenParser() {
  const std::map<std::string, Parser> parsers{{"table", Table},     {"markups", Markups}, {"sets", Sets},
                                              {"surface", Surface}, {"nifti", Nifti},     {"transform", Transform},
                                              {"header", Header},   {"dicom", Dicom},     {"tiff", Tiff}};
  const char* name = std::getenv("CUDAFILTERS_PARSER");
  if (name == nullptr || parsers.count(name) == 0) {
    std::cerr << "Set CUDAFILTERS_PARSER to one of the parsers that Documentation/building.md lists.\n";
    std::_Exit(2);
  }
  return parsers.at(name);
}

}  // namespace
}  // namespace cudafilters

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cudafilters::Parser parser = cudafilters::ChosenParser();
  parser({reinterpret_cast<const char*>(data), size});
  return 0;
}
