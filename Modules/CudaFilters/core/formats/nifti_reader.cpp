#include "core/base/error.h"
#include "core/formats/diffusion.h"
#include "core/formats/fields.h"
#include "core/formats/nifti_conventions.h"
#include "core/formats/nifti_file.h"
#include "core/formats/text.h"
#include "core/memory/launchers.h"

namespace cudafilters::formats {
namespace {

// What a header says of its image.
struct NiftiContents {
  NiftiContents(const NiftiHeader& header, const std::string& path, const std::string& subject) {
    const auto known = std::find_if(kNiftiTypes.begin(), kNiftiTypes.end(),
                                    [&](const NiftiType& type) { return type.code == header.datatype; });
    if (known == kNiftiTypes.end()) {
      throw InputError(Concat(subject, " has the NIfTI datatype ", header.datatype,
                              ", which is not read; convert it to integers or floats of up to 64 bits."));
    }
    stored = *known;
    intent = NumberIn(FieldText(header.fields, "intent_code"), 0);
    if (intent >= 3000 && intent < 3100) {
      throw InputError(subject + " is a CIFTI file, which has no grid; take its volume out with 'wb_command " +
                       "-cifti-separate'.");
    }
    if (header.version == NiftiHeader::Version::Analyze && std::filesystem::exists(WithExtension(path, ".mat"))) {
      throw InputError(subject + " is an Analyze file that SPM places by the .mat file beside it, which is not read; " +
                       "convert it to NIfTI with SPM or nibabel.");
    }
    const std::array<std::int64_t, 8> dim = Dimensions(header, subject);
    planar = dim[5] > 1 && stored.components == 1 && HasComponents(intent);
    layout.components = planar ? static_cast<int>(dim[5]) : stored.components;
    layout.kind = !planar                   ? stored.kind
                  : intent == kTensorIntent ? PixelKind::Tensor
                  : intent >= kRgbIntent    ? PixelKind::Colour
                                            : PixelKind::Vector;
    if (planar && dim[6] * dim[7] > 1) {
      throw InputError(subject + " has axes after that of its components; save it with at most five.");
    }
    const int units = ToPixel<std::uint8_t>(NumberIn(FieldText(header.fields, "xyzt_units"), 0));
    int last = planar ? 4 : 7;
    for (; last > 3 && dim[last] == 1; --last) {
    }
    for (int axis = 4; axis <= last; ++axis) {
      const double scale = axis == 4 ? NiftiSeconds(units) : 1;
      const double step = std::abs(header.pixdim[axis]);
      layout.series.push_back({dim[axis], step > 0 && std::isfinite(step) ? scale * step : 1,
                               axis == 4 && std::isfinite(header.toffset) ? scale * header.toffset : 0});
    }
    // As in ITK, one slice of vectors is 2D.
    const bool flat = planar ? dim[3] * dim[4] == 1 : dim[0] < 3;
    placed = Place(header, {dim[1], dim[2], dim[3]}, flat ? 2 : 3, path);
    Validate(placed.grid, subject);
    Adopt(layout, header.fields);
    layout.fields.insert(placed.codes.begin(), placed.codes.end());
    if (layout.series.empty() && std::isfinite(header.pixdim[4])) {
      layout.fields["pixdim[4]"] = Spelled({header.pixdim[4]});
    }
  }

  // With 1 for the axes that the header does not count.
  static std::array<std::int64_t, 8> Dimensions(const NiftiHeader& header, const std::string& subject) {
    if (header.dim[0] < 1 || header.dim[0] > 7) {
      throw Damage("its header has no valid number of axes");
    }
    std::array<std::int64_t, 8> dim{static_cast<std::int64_t>(header.dim[0]), 1, 1, 1, 1, 1, 1, 1};
    double values = 1;
    for (int axis = 1; axis <= dim[0]; ++axis) {
      if (header.dim[axis] < (axis > 2 ? 0 : 1) || (axis == 5 && header.dim[axis] > INT32_MAX)) {
        throw Damage("its header has an axis of no valid length");
      }
      values *= std::max(header.dim[axis], 1.0);
    }
    RequireWithinLimit(values, subject);
    for (int axis = 1; axis <= dim[0]; ++axis) {
      dim[axis] = static_cast<std::int64_t>(std::max(header.dim[axis], 1.0));
    }
    return dim;
  }

  NiftiType stored{};
  double intent = 0;
  bool planar = false;  // Each component is stored as an image of its own.
  Layout layout;
  NiftiPlacement placed;
};

NiftiHeader HeaderOf(Unpacked& file) {
  const std::optional<NiftiHeader> header = NiftiHeader::Read(file);
  if (!header) {
    throw Damage("it does not open with a NIfTI header");
  }
  return *header;
}

// Scales the values, and puts the components of each voxel side by side.
Image Arranged(Image stored, const NiftiHeader& header, const NiftiContents& contents) {
  const bool scales = std::isnormal(header.sclSlope) && contents.stored.kind != PixelKind::Colour;
  const double slope = scales ? header.sclSlope : 1;
  const double intercept = scales && std::isfinite(header.sclInter) ? header.sclInter : 0;
  const bool inRas = contents.planar && HasVectorsInRas(contents.intent, stored.layout.components);
  const bool changes = slope != 1 || intercept != 0 || inRas;
  if (!changes && !contents.planar) {
    return stored;
  }
  Image image(stored.geometry, changes && stored.type() != PixelType::Float64 ? PixelType::Float32 : stored.type(),
              stored.layout);
  const std::size_t planes = contents.planar ? stored.layout.components : 1;
  const std::size_t count = stored.size() / SizeOf(stored.type()) / planes;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    const double sign = inRas && plane < 2 ? -1 : 1;
    VisitPixelType(stored.type(), [&](auto zero) {
      using From = decltype(zero);
      using Real = std::conditional_t<std::is_same_v<From, double>, double, float>;
      const From* from = reinterpret_cast<const From*>(stored.data()) + StoredComponent(stored.layout, plane) * count;
      for (std::size_t at = 0; at < count; ++at) {
        if (changes) {
          reinterpret_cast<Real*>(image.data())[at * planes + plane] =
              static_cast<Real>(sign * (slope * static_cast<double>(from[at]) + intercept));
        } else {
          reinterpret_cast<From*>(image.data())[at * planes + plane] = from[at];
        }
      }
    });
  }
  return image;
}

}  // namespace

std::string PartOfPair(const std::string& path, const std::string& extension) {
  if (StartsWith(FullExtension(path), extension)) {
    return path;
  }
  std::vector<std::string> endings{extension, extension + ".gz", UpperCase(extension), UpperCase(extension + ".gz")};
  if (Contains(FullExtension(path), ".gz")) {
    std::reverse(endings.begin(), endings.end());
  }
  for (const std::string& ending : endings) {
    if (std::filesystem::is_regular_file(WithExtension(path, ending))) {
      return WithExtension(path, ending);
    }
  }
  return {};
}

bool HasNiftiName(const std::string& path) {
  return Contains(" .nii .nii.gz .hdr .hdr.gz .img .img.gz ", " " + FullExtension(path) + " ");
}

bool IsNifti(const std::string& path, const Decoders& decoders) {
  if (!HasNiftiName(path) || IsSingleFileName(path)) {
    return HasNiftiName(path);
  }
  const std::string header = PartOfPair(path, ".hdr");
  if (header.empty()) {
    return false;
  }
  Unpacked file(header, decoders);
  return NiftiHeader::Read(file).has_value();
}

bool HasVectorsInRas(double intent, int components) {
  return intent == kDisplacementIntent && (components == 2 || components == 3);
}

ImageSpace ReadNiftiSpace(const std::string& path, const std::string& subject, const Decoders& decoders) {
  Unpacked file(IsSingleFileName(path) ? path : PartOfPair(path, ".hdr"), decoders);
  const NiftiContents contents(HeaderOf(file), path, subject);
  ImageSpace space{contents.placed.grid, contents.layout, {}};
  if (!contents.placed.note.empty()) {
    space.notes.push_back(contents.placed.note);
  }
  return space;
}

Image ReadNifti(const std::string& path, const std::string& subject, const Decoders& decoders) {
  const bool single = IsSingleFileName(path);
  Unpacked file(single ? path : PartOfPair(path, ".hdr"), decoders);
  const NiftiHeader header = HeaderOf(file);
  const NiftiContents contents(header, path, subject);
  if (!single) {
    const std::string voxels = PartOfPair(path, ".img");
    if (voxels.empty()) {
      throw InputError(subject + " lacks the .img file with its voxels; put the two in one folder.");
    }
    file = Unpacked(voxels, decoders);
  }
  const Layout& layout = contents.layout;
  const double offset = std::max(header.voxOffset, single ? header.Length() : 0);
  const auto values = static_cast<double>(contents.placed.grid.Voxels() * layout.Volumes() * layout.components);
  RequireWithinLimit(values, subject);
  RequireRoom(offset + values * static_cast<double>(SizeOf(contents.stored.type)), file.Room());
  Image stored(contents.placed.grid, contents.stored.type, layout);
  AdviseHugePages(stored.data(), stored.size());
  file.SkipTo(static_cast<std::uint64_t>(offset));
  file.Read(stored.data(), stored.size());
  file.Finish();
  ToNativeOrder(stored.data(), stored.size(), SizeOf(stored.type()), header.bigEndian);

  Image image = Arranged(std::move(stored), header, contents);
  if (!contents.placed.note.empty()) {
    image.notes.push_back(contents.placed.note);
  }
  ReadGradientFiles(path, image);
  return image;
}

}  // namespace cudafilters::formats
