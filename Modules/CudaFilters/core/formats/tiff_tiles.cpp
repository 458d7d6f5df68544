#include "core/formats/tiff_tiles.h"

namespace cudafilters::formats {
namespace {

constexpr int kBlackIsZero = 1;
constexpr int kRgb = 2;

struct Tiling {
  explicit Tiling(const TiffPage& page) {
    const auto whole = [&](TiffTag tag) {
      return std::max<std::int64_t>(ToPixel<std::int32_t>(page.Number(tag, 1)), 1);
    };
    size = {whole(kTiffWidth), whole(kTiffHeight), 1};
    tile = {whole(kTiffTileWidth), whole(kTiffTileHeight), 1};
    counts = {DivideUp(size[0], tile[0]), DivideUp(size[1], tile[1]), 1};
  }

  Index3 size;
  Index3 tile;
  Index3 counts;
};

// A BigTIFF file of one directory, which follows all data.
class TiffWriter {
 public:
  explicit TiffWriter(bool bigEndian) : bigEndian_(bigEndian) {}

  // Returns where the bytes lie.
  std::uint64_t Append(const std::string& bytes) {
    data_ += bytes;
    return kHeaderBytes + data_.size() - bytes.size();
  }

  void Set(TiffTag tag, int type, std::uint64_t count, std::string bytes) {
    bytes = bytes.size() > sizeof count ? Stored(Append(bytes)) : bytes;
    bytes.resize(sizeof count);
    entries_[tag] = Stored<std::uint16_t>(tag) + Stored<std::uint16_t>(type) + Stored(count) + bytes;
  }

  void Set(TiffTag tag, const std::vector<std::uint64_t>& values) {
    constexpr int kLong8 = 16;
    std::string bytes;
    for (const std::uint64_t value : values) {
      bytes += Stored(value);
    }
    Set(tag, kLong8, values.size(), bytes);
  }

  void Write(const std::string& path) const {
    std::string directory = Stored<std::uint64_t>(entries_.size());
    for (const auto& [tag, entry] : entries_) {
      directory += entry;
    }
    WriteBytes(path,
               {bigEndian_ ? "MM" : "II", Stored<std::uint16_t>(43), Stored<std::uint16_t>(8), Stored<std::uint16_t>(0),
                Stored(kHeaderBytes + data_.size()), data_, directory, Stored<std::uint64_t>(0)});
  }

 private:
  static constexpr std::uint64_t kHeaderBytes = 16;

  template <class T>
  std::string Stored(T value) const {
    ToNativeOrder(&value, sizeof value, sizeof value, bigEndian_);
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  bool bigEndian_;
  std::string data_;
  std::map<TiffTag, std::string> entries_;
};

}  // namespace

bool NeedsUntiling(const TiffPage& page) {
  const double bits = page.Number(kTiffBits, 1);
  const bool grey = page.Number(kTiffSamples, 1) == 1 && page.Number(kTiffPhotometric, kBlackIsZero) <= kBlackIsZero;
  const bool rgb = page.Number(kTiffPhotometric, 0) == kRgb && page.Number(kTiffPlanar, 1) == 1;
  return page.Has(kTiffTileOffsets) && page.Number(kTiffOrientation, 1) == 1 && (grey ? bits >= 8 : rgb && bits > 8);
}

void WriteTilesAsStrips(const std::string& path, const std::vector<TiffPage>& pages, const std::string& tall) {
  const TiffPage& first = pages.front();
  const Tiling tiling(first);
  TiffWriter writer(first.bigEndian());
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint64_t> lengths;
  auto room = static_cast<double>(std::filesystem::file_size(path));
  for (const TiffPage& page : pages) {
    const std::vector<double> starts = page.Numbers(kTiffTileOffsets);
    const std::vector<double> counts = page.Numbers(kTiffTileBytes);
    if (Tiling(page).tile != tiling.tile || page.Number(kTiffCompression, 1) != first.Number(kTiffCompression, 1) ||
        starts.size() != static_cast<std::size_t>(Product(tiling.counts)) || counts.size() != starts.size()) {
      throw std::runtime_error("its pages are not tiled alike");
    }
    for (std::size_t tile = 0; tile < starts.size(); ++tile) {
      RequireRoom(0, room -= counts[tile]);
      lengths.push_back(static_cast<std::uint64_t>(counts[tile]));
      offsets.push_back(writer.Append(FileBytes(path, static_cast<std::uint64_t>(starts[tile]), lengths.back())));
    }
  }
  for (const TiffTag tag :
       {kTiffBits, kTiffCompression, kTiffPhotometric, kTiffSamples, kTiffResolutionX, kTiffResolutionY,
        kTiffResolutionUnit, kTiffPredictor, kTiffSampleFormat, kTiffJpegTables}) {
    if (first.Has(tag)) {
      writer.Set(tag, first.Type(tag), first.Bytes(tag).size() / first.Width(tag), first.Bytes(tag));
    }
  }
  const auto rows = static_cast<std::uint64_t>(tiling.tile[1]);
  writer.Set(kTiffWidth, {static_cast<std::uint64_t>(tiling.tile[0])});
  writer.Set(kTiffHeight, {rows * offsets.size()});
  writer.Set(kTiffStripRows, {rows});
  writer.Set(kTiffStripOffsets, offsets);
  writer.Set(kTiffStripBytes, lengths);
  writer.Write(tall);
}

Image Untiled(const Image& tall, const std::vector<TiffPage>& pages) {
  const auto [size, tile, counts] = Tiling(pages.front());
  Geometry grid = tall.geometry;
  grid.size = {size[0], size[1], static_cast<std::int64_t>(pages.size())};
  grid.dimension = pages.size() > 1 ? 3 : 2;
  Image image(grid, tall.type(), tall.layout);
  const std::size_t pixel = tall.layout.components * SizeOf(tall.type());
  for (std::int64_t row = 0; row < tall.geometry.size[1]; ++row) {
    const auto [within, across, down] = IndexAt(row, {tile[1], counts[0], counts[1] * grid.size[2]});
    const Index3 first{across * tile[0], down % counts[1] * tile[1] + within, down / counts[1]};
    if (first[1] < size[1]) {
      std::memcpy(image.data() + Offset(first, DenseStrides(grid.size)) * pixel, tall.data() + row * tile[0] * pixel,
                  std::min(tile[0], size[0] - first[0]) * pixel);
    }
  }
  return image;
}

}  // namespace cudafilters::formats
