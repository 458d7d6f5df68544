#include "core/formats/dicom_stack.h"

#include <iomanip>

#include "core/base/error.h"
#include "core/formats/dicom_pixels.h"
#include "core/formats/dicom_volumes.h"
#include "core/image/fill.h"

namespace cudafilters::formats::dicom {
namespace {

using Frames = std::vector<Frame>;

double PixelSize(const Frame& frame) {
  return std::min(frame.spacing[0], frame.spacing[1]);
}

bool IsParallel(const Frame& a, const Frame& b) {
  return std::hypot(Norm(a.across - b.across), Norm(a.down - b.down)) <= 1e-3;
}

// Some scanners put a picture of where the slices lie into their series. Returns how many there were.
std::size_t DropLocalisers(Frames& frames) {
  const auto isLocaliser = [](const Frame& frame) { return frame.localiser; };
  const std::size_t before = frames.size();
  if (!std::all_of(frames.begin(), frames.end(), isLocaliser)) {
    frames.erase(std::remove_if(frames.begin(), frames.end(), isLocaliser), frames.end());
  }
  return before - frames.size();
}

void RequireAlike(const Frames& frames, const std::string& subject) {
  const Frame& first = frames.front();
  const auto refuseUnless = [&](const std::string& what, const auto& holds) {
    if (!std::all_of(frames.begin(), frames.end(), holds)) {
      throw InputError(subject + what + kConversion);
    }
  };
  refuseUnless(" has slices of different orientations, as a localiser has, and so is no volume",
               [&](const Frame& frame) { return IsParallel(frame, first); });
  refuseUnless(" mixes images of different sizes", [&](const Frame& frame) {
    const auto same = [&](Tag tag) { return frame.file->data.Short(tag) == first.file->data.Short(tag); };
    return same(kRows) && same(kColumns) &&
           std::hypot(frame.spacing[0] - first.spacing[0], frame.spacing[1] - first.spacing[1]) <=
               1e-3 * PixelSize(first);
  });
  refuseUnless(" has several files that state no position",
               [&](const Frame& frame) { return frame.file == first.file || (frame.placed && first.placed); });
}

// The frames at each position, from the lowest on, in the order of their volumes.
std::vector<Frames> ByPosition(Frames frames, const std::string& subject) {
  const Vec3 normal = frames.front().Normal();
  const double samePlace = 0.02 * PixelSize(frames.front());
  std::stable_sort(frames.begin(), frames.end(),
                   [&](const Frame& a, const Frame& b) { return Dot(a.position, normal) < Dot(b.position, normal); });
  std::vector<Frames> slices;
  for (Frame& frame : frames) {
    if (slices.empty() || Dot(frame.position - slices.back().front().position, normal) > samePlace) {
      slices.emplace_back();
    }
    slices.back().push_back(std::move(frame));
  }
  for (Frames& slice : slices) {
    std::stable_sort(slice.begin(), slice.end(), [](const Frame& a, const Frame& b) { return a.order < b.order; });
    if (slice.size() != slices.front().size()) {
      throw InputError(Concat(subject, " has ", slices.front().size(), " images at one position and ", slice.size(),
                              " at another, so a volume lacks slices or stacks overlap", kConversion));
    }
    for (std::size_t volume = 0; slice.size() > 1 && volume < slice.size(); ++volume) {
      if ((volume > 0 && slice[volume].order == slice[volume - 1].order) ||
          slice[volume].contrast != slices.front()[volume].contrast) {
        throw InputError(subject + " has several images at one position, in no clear order of volumes" + kConversion);
      }
    }
  }
  return slices;
}

Geometry GridOf(const std::vector<Frames>& slices, const Index3& frameSize, const std::string& subject) {
  const Frame& first = slices.front().front();
  const Vec3 normal = first.Normal();
  const Vec3 span = slices.back().front().position - first.position;
  const double tolerance = kSliceTolerance * PixelSize(first);
  const auto allOnLine = [&](const Vec3& along) {
    return std::all_of(slices.begin(), slices.end(), [&](const Frames& slice) {
      return std::all_of(slice.begin(), slice.end(), [&](const Frame& frame) {
        return Norm(Cross(frame.position - first.position, along)) <= tolerance;
      });
    });
  };
  if (!allOnLine(normal)) {
    if (first.localiser || slices.size() == 1 || first.file->modality == "MR" || !allOnLine(Normalized(span))) {
      throw InputError(subject +
                       " has slices that are shifted sideways, as those of a localiser or of several stacks are" +
                       kConversion);
    }
    throw InputError(Concat(subject, " has a gantry tilt of ", std::setprecision(3),
                            std::atan2(Norm(Cross(span, normal)), Dot(span, normal)) * 180 / kPi, " degrees",
                            kConversion));
  }
  Geometry grid;
  grid.size = {frameSize[0], frameSize[1], static_cast<std::int64_t>(slices.size())};
  grid.spacing = first.spacing;
  grid.origin = first.position;
  grid.direction = Transposed({{first.across, first.down, normal}});
  if (slices.size() > 1) {
    grid.spacing[2] = Dot(span, normal) / static_cast<double>(slices.size() - 1);
  }
  for (std::size_t index = 0; index < slices.size(); ++index) {
    const double height = Dot(slices[index].front().position - first.position, normal) / grid.spacing[2];
    if (std::abs(height - static_cast<double>(index)) > kSliceTolerance) {
      throw InputError(subject + " has uneven steps between its slices, or a slice is missing" + kConversion);
    }
  }
  Validate(grid, subject);
  return grid;
}

// The stored type if no frame is scaled. Otherwise the smallest integer that holds whatever could be stored, as in ITK,
// or float where a scale has a fraction.
PixelType TypeOf(const Frames& frames, const std::map<const File*, Storage>& storages) {
  const Storage& first = storages.at(frames.front().file);
  bool plain = true;
  bool whole = true;
  double lowest = 0;
  double highest = 0;
  for (const Frame& frame : frames) {
    const Storage& storage = storages.at(frame.file);
    plain &= frame.slope == 1 && frame.intercept == 0 && storage.type == first.type;
    whole &= storage.type < PixelType::Float32 && std::trunc(frame.slope) == frame.slope &&
             std::trunc(frame.intercept) == frame.intercept;
    for (const double end : {storage.lowest, storage.highest}) {
      lowest = std::min(lowest, frame.slope * end + frame.intercept);
      highest = std::max(highest, frame.slope * end + frame.intercept);
    }
  }
  if (frames.front().file->IsDose()) {
    return PixelType::Float32;
  }
  if (plain) {
    return first.type;
  }
  for (int index = 0; whole && index <= static_cast<int>(PixelType::Int32); ++index) {
    if (const auto type = static_cast<PixelType>(index); Holds(type, lowest) && Holds(type, highest)) {
      return type;
    }
  }
  return SizeOf(first.type) > 2 && first.type != PixelType::Float32 ? PixelType::Float64 : PixelType::Float32;
}

void Fill(Image& image, const std::vector<Frames>& slices, const std::map<const File*, Storage>& storages,
          const Decoders& decoders) {
  std::map<const File*, std::vector<std::pair<const Frame*, std::size_t>>> planes;
  for (std::size_t slice = 0; slice < slices.size(); ++slice) {
    for (std::size_t volume = 0; volume < slices[slice].size(); ++volume) {
      planes[slices[slice][volume].file].emplace_back(&slices[slice][volume], volume * slices.size() + slice);
    }
  }
  std::vector<double> values;
  for (const auto& [file, ofFile] : planes) {
    Storage storage = storages.at(file);
    storage.Load(decoders);
    for (const auto& plane : ofFile) {
      const Frame& frame = *plane.first;
      storage.Unpack(frame.index, values);
      VisitPixelType(image.type(), [&](auto zero) {
        using T = decltype(zero);
        std::transform(values.begin(), values.end(), reinterpret_cast<T*>(image.data()) + plane.second * values.size(),
                       [&](double value) { return ToPixel<T>(frame.slope * value + frame.intercept); });
      });
    }
  }
}

}  // namespace

Image Stack(const std::vector<File>& files, const std::string& subject, const Decoders& decoders) {
  Frames frames;
  std::map<const File*, Storage> storages;
  for (const File& file : files) {
    const Frames own = FramesOf(file, subject);
    frames.insert(frames.end(), own.begin(), own.end());
    storages.emplace(&file, Storage(file, subject));
  }
  const std::size_t dropped = DropLocalisers(frames);
  RequireAlike(frames, subject);
  const Storage& first = storages.at(frames.front().file);
  for (const Frame& frame : frames) {
    if (storages.at(frame.file).components != first.components) {
      throw InputError(subject + " mixes grey and colour images" + kConversion);
    }
  }
  RequireWithinLimit(static_cast<double>(Product(first.size) * first.components) * static_cast<double>(frames.size()),
                     subject);
  const std::vector<Frames> slices = ByPosition(frames, subject);
  std::vector<std::string> notes;
  Image image(GridOf(slices, first.size, subject), TypeOf(frames, storages),
              LayoutOf(slices.front(), first.components, subject, notes));
  image.notes = std::move(notes);
  Fill(image, slices, storages, decoders);
  image.hounsfield = first.components == 1 && Holds(image.type(), kHounsfieldAir) &&
                     std::all_of(frames.begin(), frames.end(), [](const Frame& frame) { return frame.hounsfield; });
  if (dropped > 0) {
    image.notes.push_back(
        Concat(subject, " is read without the ", dropped, " of its images that it calls a localiser."));
  }
  return image;
}

}  // namespace cudafilters::formats::dicom
