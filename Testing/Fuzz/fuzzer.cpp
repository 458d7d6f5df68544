// Gives libFuzzer's inputs to the parser that CUDAFILTERS_PARSER names, and writes back what it accepts.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

#include "Testing/Fuzz/input_file.h"
#include "core/base/error.h"
#include "core/formats/field_kinds.h"
#include "io/covariance_file.h"
#include "io/dicom_length.h"
#include "io/nifti_pixels.h"
#include "io/point_formats.h"
#include "io/sets_file.h"
#include "io/stored_voxels.h"
#include "io/surfaces/damage.h"
#include "io/surfaces/obj_file.h"
#include "io/transform_claims.h"
#include "nifti1_io.h"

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

// The command takes the number of voxels from ITK, which has it from the same library.
void Nifti(std::string_view bytes) {
  const InputFile file(bytes, bytes.rfind('\x1F', 0) == 0 ? ".nii.gz" : ".nii");
  nifti_set_debug_level(0);
  const std::unique_ptr<nifti_image, decltype(&nifti_image_free)> header(nifti_image_read(file.path.c_str(), 0),
                                                                         nifti_image_free);
  if (header && static_cast<double>(header->nvox) <= kMostValues) {
    Geometry row;
    row.size[0] = static_cast<std::int64_t>(header->nvox);
    Allowing<std::runtime_error>(
        [&] { io::ReadNiftiPixels(file.path, row, static_cast<PixelType>(bytes.size() % 10)); });
    Allowing<std::runtime_error>([&] { io::RequireWholeNifti(file.path); });
  }
}

void Transform(std::string_view bytes) {
  Allowing<InputError>([&] { formats::KindOfField(formats::MarksOfField(bytes), "It"); });
  for (const char* extension : {".tfm", ".mat"}) {
    Allowing<InputError>([&] { io::CheckTransformFile(InputFile(bytes, extension).path, "It"); });
  }
}

void Header(std::string_view bytes) {
  for (const char* extension : {".nrrd", ".mha"}) {
    io::StoredVoxels(InputFile(bytes, extension).path).Room();
  }
}

void Dicom(std::string_view bytes) {
  Allowing<InputError>([&] { io::RefuseTruncatedDicom(InputFile(bytes, ".dcm").path); });
}

using Parser = void (*)(std::string_view);

Parser ChosenParser() {
  const std::map<std::string, Parser> parsers{{"table", Table},     {"markups", Markups}, {"sets", Sets},
                                              {"surface", Surface}, {"nifti", Nifti},     {"transform", Transform},
                                              {"header", Header},   {"dicom", Dicom}};
  const char* name = std::getenv("CUDAFILTERS_PARSER");
  if (name == nullptr || parsers.count(name) == 0) {
    std::cerr << "Set CUDAFILTERS_PARSER to one of the parsers that Documentation/files.md lists.\n";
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
