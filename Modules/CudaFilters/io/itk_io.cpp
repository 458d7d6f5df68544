#include "io/itk_io.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>

#include "core/base/names.h"

namespace cudafilters::io {

PixelType ToPixelType(itk::IOComponentEnum component, const std::string& subject) {
  using Component = itk::IOComponentEnum;
  switch (component) {
    case Component::UCHAR:
      return PixelType::UInt8;
    case Component::CHAR:
      return PixelType::Int8;
    case Component::USHORT:
      return PixelType::UInt16;
    case Component::SHORT:
      return PixelType::Int16;
    case Component::UINT:
      return PixelType::UInt32;
    case Component::INT:
      return PixelType::Int32;
    case Component::ULONG:
      return PixelTypeOf<unsigned long>();
    case Component::LONG:
      return PixelTypeOf<long>();
    case Component::ULONGLONG:
      return PixelType::UInt64;
    case Component::LONGLONG:
      return PixelType::Int64;
    case Component::FLOAT:
      return PixelType::Float32;
    case Component::DOUBLE:
      return PixelType::Float64;
    default:
      throw InputError(subject + " has an unsupported pixel type; convert it to integers or floats.");
  }
}

itk::IOComponentEnum ToComponent(PixelType type) {
  return VisitPixelType(type, [](auto zero) { return itk::ImageIOBase::MapPixelType<decltype(zero)>::CType; });
}

bool IsFormat(const itk::ImageIOBase& io, std::initializer_list<const char*> formats) {
  return std::any_of(formats.begin(), formats.end(),
                     [&](const char* format) { return Concat(format, "ImageIO") == io.GetNameOfClass(); });
}

void SelectWholeImage(itk::ImageIOBase& io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned int axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    region.SetSize(axis, io.GetDimensions(axis));
  }
  io.SetIORegion(region);
}

std::string FullExtension(const std::string& path) {
  const std::filesystem::path name = LowerCase(path);
  return (name.extension() == ".gz" ? name.stem().extension().string() : "") + name.extension().string();
}

std::string WithLowerCaseExtension(const std::string& path) {
  const std::string extension = FullExtension(path);
  return path.substr(0, path.size() - extension.size()) + extension;
}

void RequireReadable(const std::string& path, const std::string& subject) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) {
    throw InputError(subject + " does not exist; check the path.");
  }
  if (!std::ifstream(path)) {
    throw InputError(subject + " cannot be opened; check its permissions.");
  }
}

std::string CauseOf(const std::exception& error) {
  constexpr std::size_t kLongest = 1000;
  const auto* fromItk = dynamic_cast<const itk::ExceptionObject*>(&error);
  std::string cause = std::string(fromItk != nullptr ? fromItk->GetDescription() : error.what()).substr(0, kLongest);
  cause = std::regex_replace(cause, std::regex(R"((ITK |itk::)ERROR: (\w+ ?\(0x\w+\): )?|[\s.]+$)"), "");
  return std::regex_replace(cause, std::regex(R"([\s[:cntrl:]]+)"), " ");
}

}  // namespace cudafilters::io
