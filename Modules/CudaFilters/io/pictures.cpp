#include "io/pictures.h"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <cstdio>

#include "core/base/error.h"
#include "core/formats/files.h"
#include "itk_jpeg.h"
#include "itk_png.h"
#include "itksys/Base64.h"

namespace cudafilters::io {
namespace {

class Typesetter {
 public:
  Typesetter() {
    FT_Library library = nullptr;
    Require(FT_Init_FreeType(&library));
    library_.reset(library);
    const std::string_view font = FontFile();
    Require(FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(font.data()),
                               static_cast<FT_Long>(font.size()), 0, &face_));
    Require(FT_Set_Pixel_Sizes(face_, 0, Picture::kFontSize));
  }

  void Set(const Lettering& line, Picture& picture) const {
    std::int64_t width = 0;
    for (const char letter : line.text) {
      width += Advance(*Glyph(letter));
    }
    std::int64_t x = line.x - (line.anchor == Anchor::Left ? 0 : line.anchor == Anchor::Middle ? width / 2 : width);
    for (const char letter : line.text) {
      const FT_GlyphSlotRec& glyph = *Glyph(letter);
      const FT_Bitmap& cover = glyph.bitmap;
      for (std::int64_t row = 0; row < cover.rows; ++row) {
        for (std::int64_t column = 0; column < cover.width; ++column) {
          picture.Set(x + glyph.bitmap_left + column, line.y - glyph.bitmap_top + row, line.colour,
                      static_cast<float>(cover.buffer[row * cover.pitch + column]) / 255);
        }
      }
      x += Advance(glyph);
    }
  }

 private:
  static void Require(FT_Error code) {
    if (code != 0) {
      throw Error(Concat("FreeType cannot use the font (error ", code, "); build with another CudaFilters_FONT."));
    }
  }

  static std::int64_t Advance(const FT_GlyphSlotRec& glyph) { return (glyph.advance.x + 32) / 64; }

  FT_GlyphSlot Glyph(char letter) const {
    Require(FT_Load_Char(face_, static_cast<unsigned char>(letter), FT_LOAD_RENDER));
    return face_->glyph;
  }

  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library_{nullptr, FT_Done_FreeType};
  FT_Face face_ = nullptr;  // The library owns it.
};

std::vector<std::uint8_t> PngOf(const review::Raster& raster, png_uint_32 flags = 0) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.flags = flags;
  image.width = static_cast<png_uint_32>(raster.width);
  image.height = static_cast<png_uint_32>(raster.height);
  image.format = raster.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::uint8_t> png(size);
  if (png_image_write_to_memory(&image, png.data(), &size, 0, raster.bytes.data(), 0, nullptr) == 0) {
    throw Error(Concat("A picture could not be compressed (", image.message, ")."));
  }
  png.resize(size);
  return png;
}

std::vector<std::uint8_t> JpegOf(const review::Raster& raster) {
  if (std::max(raster.width, raster.height) > JPEG_MAX_DIMENSION) {  // The library would end the process.
    throw InputError("A picture is too large to be shown.");
  }
  jpeg_error_mgr errors{};
  jpeg_compress_struct job{};
  job.err = jpeg_std_error(&errors);
  jpeg_create_compress(&job);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&job, &bytes, &size);
  job.image_width = static_cast<JDIMENSION>(raster.width);
  job.image_height = static_cast<JDIMENSION>(raster.height);
  job.input_components = raster.channels;
  job.in_color_space = raster.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&job);
  jpeg_set_quality(&job, review::kJpegQuality, TRUE);
  job.optimize_coding = TRUE;
  job.comp_info[0].h_samp_factor = job.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&job, TRUE);
  for (std::int64_t y = 0; y < raster.height; ++y) {
    auto* row = const_cast<JSAMPLE*>(&raster.bytes[y * raster.width * raster.channels]);
    jpeg_write_scanlines(&job, &row, 1);
  }
  jpeg_finish_compress(&job);
  jpeg_destroy_compress(&job);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  return {bytes, bytes + size};
}

}  // namespace

// ITK's writer would hold up every other writer meanwhile.
void WritePng(std::vector<std::uint8_t> rgb, std::int64_t width, const std::filesystem::path& path) {
  const std::int64_t height = static_cast<std::int64_t>(rgb.size()) / (3 * width);
  const std::vector<std::uint8_t> png = PngOf({width, height, 3, std::move(rgb)}, PNG_IMAGE_FLAG_FAST);
  formats::WriteBytes(path, {{reinterpret_cast<const char*>(png.data()), png.size()}});
}

void WritePicture(Picture picture, const std::filesystem::path& path) {
  const Typesetter typesetter;
  for (const Lettering& line : picture.texts) {
    typesetter.Set(line, picture);
  }
  WritePng(std::move(picture.rgb), picture.width, path);
}

std::string DataUrl(const review::Raster& raster, bool exact) {
  const std::vector<std::uint8_t> file = exact ? PngOf(raster) : JpegOf(raster);
  std::string text((file.size() + 2) / 3 * 4, '\0');
  itksysBase64_Encode(file.data(), file.size(), reinterpret_cast<unsigned char*>(text.data()), 0);
  return (exact ? "data:image/png;base64," : "data:image/jpeg;base64,") + text;
}

}  // namespace cudafilters::io
