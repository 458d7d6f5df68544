#include "io/itk_io.h"

#include <regex>

#include "io/image.h"

namespace cudafilters::io {

PixelType ToPixelType(itk::IOComponentEnum component) {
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
      throw std::runtime_error("its pixels are neither integers nor floats");
  }
}

itk::IOComponentEnum ToComponent(PixelType type) {
  return VisitPixelType(type, [](auto zero) { return itk::ImageIOBase::MapPixelType<decltype(zero)>::CType; });
}

formats::PixelKind ToPixelKind(itk::IOPixelEnum kind) {
  switch (kind) {
    case itk::IOPixelEnum::SCALAR:
      return formats::PixelKind::Scalar;
    case itk::IOPixelEnum::RGB:
    case itk::IOPixelEnum::RGBA:
      return formats::PixelKind::Colour;
    case itk::IOPixelEnum::COVARIANTVECTOR:
      return formats::PixelKind::CovariantVector;
    case itk::IOPixelEnum::COMPLEX:
      return formats::PixelKind::Complex;
    case itk::IOPixelEnum::SYMMETRICSECONDRANKTENSOR:
    case itk::IOPixelEnum::DIFFUSIONTENSOR3D:
      return formats::PixelKind::Tensor;
    default:
      return formats::PixelKind::Vector;
  }
}

itk::IOPixelEnum ToItkKind(const formats::Layout& layout) {
  using Kind = itk::IOPixelEnum;
  switch (layout.kind) {
    case formats::PixelKind::Colour:
      return layout.components == 4 ? Kind::RGBA : layout.components == 3 ? Kind::RGB : Kind::VECTOR;
    case formats::PixelKind::CovariantVector:
      return Kind::COVARIANTVECTOR;
    case formats::PixelKind::Complex:
      return Kind::COMPLEX;
    case formats::PixelKind::Tensor:
      return layout.components == 6 ? Kind::SYMMETRICSECONDRANKTENSOR : Kind::VECTOR;
    default:
      return layout.components > 1 ? Kind::VECTOR : Kind::SCALAR;
  }
}

std::string FormatName(const itk::ImageIOBase& io) {
  const std::string name = io.GetNameOfClass();
  return name.substr(0, name.rfind("ImageIO"));
}

void SelectWholeImage(itk::ImageIOBase& io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned int axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    region.SetSize(axis, io.GetDimensions(axis));
  }
  io.SetIORegion(region);
}

std::string CauseOf(const std::exception& error) {
  constexpr std::size_t kLongest = 1000;
  const auto* fromItk = dynamic_cast<const itk::ExceptionObject*>(&error);
  std::string cause = std::string(fromItk != nullptr ? fromItk->GetDescription() : error.what()).substr(0, kLongest);
  cause = std::regex_replace(cause, std::regex(R"((ITK |itk::)ERROR: (\w+ ?\(0x\w+\): )?|[\s.]+$)"), "");
  return std::regex_replace(cause, std::regex(R"([\s[:cntrl:]]+)"), " ");
}

}  // namespace cudafilters::io
