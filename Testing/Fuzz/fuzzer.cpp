// Gives libFuzzer's inputs to the parser that CUDAFILTERS_PARSER names, and writes back what it accepts.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

#include "Testing/Fuzz/input_file.h"
#include "cli/files/covariance_file.h"
#include "cli/files/dicom_length.h"
#include "cli/files/nifti_pixels.h"
#include "cli/files/point_formats.h"
#include "cli/files/sets_file.h"
#include "cli/files/stored_voxels.h"
#include "cli/files/transform_claims.h"
#include "cli/surfaces/damage.h"
#include "cli/surfaces/obj_file.h"
#include "core/base/error.h"
#include "nifti1_io.h"

namespace cudafilters {
namespace {

void ReadAndWritePoints(cli::PointList (*read)(const std::string&, const std::string&), const InputFile& file) {
  Allowing<InputError>([&] {
    const cli::PointList set = read(file.path, "It");
    cli::ColumnsText(set, ".csv");
    cli::FcsvText(set);
    cli::MarkupsText(set);
  });
}

void Table(std::string_view bytes) {
  const InputFile file(bytes, ".csv");
  ReadAndWritePoints(cli::ReadColumns, file);
  cli::PointList set;
  set.points.resize(2);
  Allowing<InputError>([&] { cli::ReadCovariances(file.path, set); });
}

void Markups(std::string_view bytes) {
  const bool json = bytes.rfind('{', 0) == 0;
  ReadAndWritePoints(json ? cli::ReadMarkups : cli::ReadFcsv, {bytes, json ? ".mrk.json" : ".fcsv"});
}

void Sets(std::string_view bytes) {
  Allowing<InputError>([&] { cli::ReadSets(InputFile(bytes, ".csv").path, bytes.size() % 2 == 0); });
}

void Surface(std::string_view bytes) {
  const InputFile file(bytes, ".obj");
  cli::IsCutShort(file.path, ".stl");
  cli::IsCutShort(file.path, ".ply");
  Allowing<InputError>([&] {
    const cli::ObjFile obj(file.path, "It");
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
        [&] { cli::ReadNiftiPixels(file.path, row, static_cast<PixelType>(bytes.size() % 10)); });
    Allowing<std::runtime_error>([&] { cli::RequireWholeNifti(file.path); });
  }
}

void Transform(std::string_view bytes) {
  for (const char* extension : {".tfm", ".mat"}) {
    Allowing<InputError>([&] { cli::CheckTransformFile(InputFile(bytes, extension).path, "It"); });
  }
}

void Header(std::string_view bytes) {
  for (const char* extension : {".nrrd", ".mha"}) {
    cli::StoredVoxels(InputFile(bytes, extension).path).Room();
  }
}

void Dicom(std::string_view bytes) {
  Allowing<InputError>([&] { cli::RefuseTruncatedDicom(InputFile(bytes, ".dcm").path); });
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
