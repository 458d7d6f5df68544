#include "io/itk_decoders.h"

#include <zlib.h>

#include "core/base/error.h"
#include "io/deflate.h"
#include "io/image.h"
#include "io/itk_io.h"
#include "itkImageFileReader.h"  // Registers ITK's readers.
#include "itkImageIOFactory.h"
#include "itkMetaDataObject.h"

namespace cudafilters::io {
namespace {

// Calls `use` with the reader of this format, once that has read the header.
template <class Use>
auto WithReader(const std::string& path, const std::string& format, const Use& use) {
  for (const itk::LightObject::Pointer& object : itk::ObjectFactoryBase::CreateAllInstance("itkImageIOBase")) {
    if (auto* io = dynamic_cast<itk::ImageIOBase*>(object.GetPointer()); io != nullptr && FormatName(*io) == format) {
      try {
        io->SetFileName(path);
        io->ReadImageInformation();
        return use(*io);
      } catch (const itk::ExceptionObject& error) {
        throw std::runtime_error(CauseOf(error));
      } catch (const std::logic_error& error) {
        throw std::runtime_error(CauseOf(error));
      }
    }
  }
  throw std::runtime_error("this build of ITK has no reader for " + format);
}

}  // namespace

std::string ItkDecoders::FormatOf(const std::string& path) const {
  try {
    const itk::ImageIOBase::Pointer io =
        itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::ReadMode);
    return io.IsNull() ? "" : FormatName(*io);
  } catch (const itk::ExceptionObject&) {  // VTK's reader, of a file that ends within its first lines.
    return {};
  }
}

formats::ItkHeader ItkDecoders::ReadHeader(const std::string& path, const std::string& format) const {
  return WithReader(path, format, [&](const itk::ImageIOBase& io) {
    formats::ItkHeader header;
    for (unsigned int row = 0; row < io.GetNumberOfDimensions(); ++row) {
      header.size.push_back(static_cast<std::int64_t>(io.GetDimensions(row)));
      header.spacing.push_back(io.GetSpacing(row));
      header.origin.push_back(io.GetOrigin(row));
      for (unsigned int axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
        header.direction.push_back(io.GetDirection(axis).at(row));
      }
    }
    header.type = ToPixelType(io.GetComponentType());
    header.components = static_cast<int>(io.GetNumberOfComponents());
    header.kind = ToPixelKind(io.GetPixelType());
    for (const std::string& key : io.GetMetaDataDictionary().GetKeys()) {
      itk::ExposeMetaData(io.GetMetaDataDictionary(), key, header.fields[key]);
    }
    return header;
  });
}

// Readers of formats that core cannot measure may return from a short file as if all were well, so the end of the
// buffer is marked beforehand.
void ItkDecoders::ReadVoxels(const std::string& path, const std::string& format, formats::Image& image) const {
  // Each word of the mark repeats one byte, so that swapping bytes leaves it alone.
  const std::string mark = "\xA5\xA5\xA5\xA5\xA5\xA5\xA5\xA5\x3C\x3C\x3C\x3C\x3C\x3C\x3C\x3C";
  const bool marked = image.size() >= mark.size();
  std::byte* const end = image.data() + image.size() - std::min(image.size(), mark.size());
  if (marked) {
    std::memcpy(end, mark.data(), mark.size());
  }
  WithReader(path, format, [&](itk::ImageIOBase& io) {
    if (static_cast<std::size_t>(io.GetImageSizeInBytes()) != image.size()) {
      throw std::runtime_error("it changed while it was read");
    }
    SelectWholeImage(io);
    io.Read(image.data());
  });
  if (marked && std::memcmp(end, mark.data(), mark.size()) == 0) {
    throw formats::Damage("it ends before its last voxel");
  }
}

formats::ByteSource ItkDecoders::OpenGzip(const std::string& path) const {
  return Gunzip(path);
}

std::string ItkDecoders::Inflate(std::string_view deflated) const {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ending(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(deflated.data()));
  stream.avail_in = static_cast<uInt>(std::min<std::size_t>(deflated.size(), UINT_MAX));
  std::string plain;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    constexpr uInt kBlock = 1U << 18U;
    plain.resize(stream.total_out + kBlock);
    stream.next_out = reinterpret_cast<Bytef*>(plain.data()) + stream.total_out;
    stream.avail_out = kBlock;
    if (status = inflate(&stream, Z_NO_FLUSH); status != Z_OK && status != Z_STREAM_END) {
      throw status == Z_BUF_ERROR ? formats::Damage() : formats::Damage("its compressed data is corrupt");
    }
  }
  plain.resize(stream.total_out);
  return plain;
}

}  // namespace cudafilters::io
