#include "io/point_file.h"

#include <dlfcn.h>

#include <map>

#include "core/base/names.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/itk_io.h"
#include "io/point_formats.h"
#include "io/surfaces/surfaces.h"

namespace cudafilters::io {
namespace {

constexpr const char* kExtensions = ".csv, .tsv, .txt, .xyz, .fcsv, .mrk.json, .ply, .stl, .obj, .vtk or .vtp";

std::string ExtensionOf(const std::string& path) {
  return LowerCase(std::filesystem::path(path).extension());
}

const SurfaceFormats& Surfaces(const std::string& subject) {
  // Not by $ORIGIN, which fails under a tool that stands in for dlopen, as compute-sanitizer does.
  std::error_code ignored;
  const auto path =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("libcudafilters_surfaces.so");
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* formats = module != nullptr ? dlsym(module, "cudafilters_surface_formats") : nullptr;
  if (formats == nullptr) {
    throw InputError(Concat(subject, " is a surface file, which needs a build with VTK (", dlerror(),
                            "); install VTK 9 and build again, or use a .csv file."));
  }
  return *static_cast<const SurfaceFormats*>(formats);
}

PointList ReadFormat(const std::string& path, const std::string& subject) {
  switch (PointFormatOf(path)) {
    case PointFormat::Fcsv:
      return ReadFcsv(path, subject);
    case PointFormat::Markups:
      return ReadMarkups(path, subject);
    case PointFormat::Surface:
      return Surfaces(subject).read(path, ExtensionOf(path), subject);
    default:
      return ReadColumns(path, subject);
  }
}

}  // namespace

PointFormat PointFormatOf(const std::string& path) {
  static const std::map<std::string, PointFormat> kFormats{
      {".csv", PointFormat::Columns}, {".tsv", PointFormat::Columns}, {".txt", PointFormat::Columns},
      {".xyz", PointFormat::Columns}, {".dat", PointFormat::Columns}, {".pts", PointFormat::Columns},
      {".asc", PointFormat::Columns}, {".fcsv", PointFormat::Fcsv},   {".json", PointFormat::Markups},
      {".ply", PointFormat::Surface}, {".stl", PointFormat::Surface}, {".obj", PointFormat::Surface},
      {".vtk", PointFormat::Surface}, {".vtp", PointFormat::Surface}};
  const auto found = kFormats.find(ExtensionOf(path));
  return found == kFormats.end() ? PointFormat::None : found->second;
}

PointList ReadPoints(const std::string& path, const std::string& role) {
  const std::string subject = role + " '" + path + "'";
  RequireReadable(path, subject);
  if (std::filesystem::is_directory(path)) {
    throw InputError(Concat(subject, " is a folder; give a ", kExtensions, " file."));
  }
  if (PointFormatOf(path) == PointFormat::None && NamesImage(path)) {
    throw InputError(Concat(subject, " is an image; give points in a ", kExtensions, " file."));
  }
  PointList set = ReadFormat(path, subject);
  set.name = path;
  if (set.points.empty()) {
    throw InputError(subject + " holds no points; check that it was saved whole.");
  }
  for (std::size_t i = 0; i < set.points.size(); ++i) {
    if (!std::isfinite(Norm(set.points[i]))) {
      throw InputError(Concat(subject, " has a NaN or infinite coordinate in point ", i + 1, " of ", set.points.size(),
                              "; correct or remove that point."));
    }
  }
  return set;
}

void RequireWritable(const PointList& set, const std::string& path) {
  const std::string subject = "The output '" + path + "'";
  if (PointFormatOf(path) == PointFormat::None) {
    throw InputError(Concat(subject, " is in no known format for points; end its name with ", kExtensions, "."));
  }
  if (PointFormatOf(path) == PointFormat::Surface && !Surfaces(subject).hasFaces(set) && ExtensionOf(path) == ".stl") {
    throw InputError(Concat(subject, " can hold only triangles, and '", set.name, "' has none; write a .ply file."));
  }
}

void WritePoints(const PointList& set, const std::string& path) {
  RequireWritable(set, path);
  switch (PointFormatOf(path)) {
    case PointFormat::Fcsv:
      return WriteText(FcsvText(set), path);
    case PointFormat::Markups:
      return WriteText(MarkupsText(set), path);
    case PointFormat::Surface:
      return Surfaces(path).write(set, path, ExtensionOf(path));
    default:
      return WriteText(ColumnsText(set, ExtensionOf(path)), path);
  }
}

std::string PointExtension(const std::string& path) {
  const PointFormat format = PointFormatOf(path);
  return format == PointFormat::Markups ? ".mrk.json" : format == PointFormat::None ? ".txt" : ExtensionOf(path);
}

}  // namespace cudafilters::io
