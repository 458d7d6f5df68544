#include "core/base/error.h"
#include "core/formats/diffusion.h"
#include "core/formats/nifti_conventions.h"
#include "core/formats/nifti_file.h"

namespace cudafilters::formats {
namespace {

NiftiHeader HeaderFor(const ImageView& first, const Layout& layout, const NiftiType& stored) {
  const Geometry& grid = first.geometry;
  const bool planar = layout.components != stored.components;
  if (layout.series.size() > (planar ? 1U : 4U)) {
    throw InputError("NIfTI cannot hold an image with so many axes; use .nrrd.");
  }
  NiftiHeader header;
  header.fields = AllFields(layout);
  double intent = NumberIn(FieldText(header.fields, "intent_code"), 0);
  if (planar && (!HasComponents(intent) || (intent == kDisplacementIntent && first.pixels.type < PixelType::Float32))) {
    intent = layout.kind == PixelKind::Tensor ? kTensorIntent : kVectorIntent;
  } else if (!planar && HasComponents(intent)) {
    intent = 0;
  }
  header.fields["intent_code"] = Spelled({intent});
  constexpr int kMillimetres = 2;
  constexpr int kSeconds = 8;
  const int time = ToPixel<std::uint8_t>(NumberIn(FieldText(header.fields, "xyzt_units"), 0)) / 8 % 8 * 8;
  header.fields["xyzt_units"] = std::to_string(kMillimetres + (time != 0 ? time : kSeconds));

  header.dim.fill(1);
  header.pixdim.fill(1);
  std::copy(grid.size.begin(), grid.size.end(), header.dim.begin() + 1);
  header.dim[0] = grid.dimension;
  header.pixdim[4] = NumberIn(FieldText(header.fields, "pixdim[4]"), 1);
  for (std::size_t axis = 4; axis < 4 + layout.series.size(); ++axis) {
    header.dim[0] = static_cast<double>(axis);
    header.dim[axis] = static_cast<double>(layout.series[axis - 4].size);
    header.pixdim[axis] = layout.series[axis - 4].spacing / (axis == 4 ? NiftiSeconds(time) : 1);
  }
  header.toffset = layout.series.empty() ? 0 : layout.series.front().origin / NiftiSeconds(time);
  if (planar) {
    header.dim[0] = 5;
    header.dim[5] = layout.components;
  }
  if (*std::max_element(header.dim.begin(), header.dim.end()) > INT16_MAX) {
    header.version = NiftiHeader::Version::Two;
  }
  header.datatype = stored.code;
  header.bitpix = 8.0 * static_cast<double>(SizeOf(stored.type)) * stored.components;
  SetForms(header, grid, layout.fields);
  return header;
}

// Each component as an image of its own.
std::string InPlanes(const ImageView& first, const Layout& layout, bool inRas) {
  const std::size_t planes = layout.components;
  const std::size_t count = first.geometry.Voxels() * layout.Volumes();
  std::string bytes(planes * count * SizeOf(first.pixels.type), '\0');
  VisitPixelType(first.pixels.type, [&](auto zero) {
    using T = decltype(zero);
    for (std::size_t plane = 0; plane < planes; ++plane) {
      char* const to = bytes.data() + StoredComponent(layout, plane) * count * sizeof(T);
      for (std::size_t at = 0; at < count; ++at) {
        T value = static_cast<const T*>(first.pixels.data)[at * planes + plane];
        value = inRas && plane < 2 ? static_cast<T>(-value) : value;
        std::memcpy(to + at * sizeof(T), &value, sizeof(T));
      }
    }
  });
  return bytes;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> WriteNifti(const ImageView& first, const Layout& given,
                                                            const std::string& path, const Gzip& gzip) {
  Layout layout = given;
  // Programs that read FSL's gradient files want the volumes on the fourth axis.
  const bool unpacks = layout.fields.count(kNominalB) != 0 && layout.components > 1 && layout.series.empty();
  if (unpacks) {
    layout = {1, PixelKind::Scalar, {{given.components, 1, 0}}, false, {}, given.fields};
    layout.fields.erase("intent_code");
  }
  // Failing a datatype for these components, a scalar one holds them as planes.
  const NiftiType stored = *std::find_if(kNiftiTypes.rbegin(), kNiftiTypes.rend(), [&](const NiftiType& type) {
    return type.type == first.pixels.type &&
           (type.components == 1 || (type.kind == layout.kind && type.components == layout.components));
  });
  NiftiHeader header = HeaderFor(first, layout, stored);
  header.paired = !IsSingleFileName(path);
  header.voxOffset = header.paired ? 0 : header.Length();
  std::string_view voxels(static_cast<const char*>(first.pixels.data),
                          first.geometry.Voxels() * given.Volumes() * given.components * SizeOf(stored.type));
  std::string planes;
  if (given.components != stored.components) {
    const bool inRas = HasVectorsInRas(NumberIn(header.fields.at("intent_code"), 0), layout.components);
    voxels = planes = InPlanes(first, given, inRas);
  }

  std::vector<std::pair<std::string, std::string>> toCompress;
  const bool packed = Contains(FullExtension(path), ".gz");
  const auto write = [&](const std::string& name, std::initializer_list<std::string_view> parts) {
    if (packed && gzip) {
      return gzip(name, parts);
    }
    const std::string plain = packed ? name + ".part" : name;
    WriteBytes(plain, parts);
    if (packed) {
      toCompress.emplace_back(plain, name);
    }
  };
  if (header.paired) {
    const auto nameOf = [&](const std::string& part) {  // Readers expect the pair in one case.
      const std::string ending = part + (packed ? ".gz" : "");
      return WithExtension(path, WithLowerCaseExtension(path) == path ? ending : UpperCase(ending));
    };
    write(nameOf(".hdr"), {header.Bytes()});
    write(nameOf(".img"), {voxels});
  } else {
    write(path, {header.Bytes(), voxels});
  }
  WriteGradientFiles(path, first.geometry, layout);
  return toCompress;
}

}  // namespace cudafilters::formats
