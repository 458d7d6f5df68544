#include "io/image_reader.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/formats/dicom_file.h"
#include "core/formats/fields.h"
#include "core/formats/files.h"
#include "io/itk_decoders.h"

namespace cudafilters::io {
namespace {

thread_local ReadingNotes* gatheringNotes = nullptr;

std::int64_t ChooseVolume(const ImageSource& source, const std::string& subject, std::int64_t volumes) {
  if (volumes > 1 && !source.volume) {
    throw InputError(Concat(subject, " holds ", volumes, " volumes or components; ",
                            source.volumeOption.empty()
                                ? "give a file with one"
                                : "choose one with " + source.volumeOption + " N, counted from 0",
                            "."));
  }
  const std::int64_t volume = source.volume.value_or(0);
  if (volume < 0 || volume >= volumes) {
    throw InputError(Concat(subject, " has no volume ", volume, "; give ", source.volumeOption, " a number from 0 to ",
                            volumes - 1, "."));
  }
  return volume;
}

}  // namespace

ReadingNotes::ReadingNotes() : outer_(std::exchange(gatheringNotes, this)) {}

ReadingNotes::~ReadingNotes() {
  gatheringNotes = outer_;
}

void ReadingNotes::Gather(const std::vector<std::string>& notes) {
  if (gatheringNotes != nullptr) {
    std::vector<std::string>& known = gatheringNotes->sentences;
    for (const std::string& note : notes) {
      if (std::find(known.begin(), known.end(), note) == known.end()) {
        known.push_back(note);
      }
    }
  }
}

bool NamesImage(const std::string& path) {
  return formats::IsImagePath(path, ItkDecoders());
}

Image ReadWholeImage(const std::string& path, const std::string& role) {
  Image image(formats::ReadImageFile(path, role + " '" + path + "'", ItkDecoders()));
  ReadingNotes::Gather(image.notes);
  return image;
}

formats::ImageSpace ReadSpace(const std::string& path, const std::string& role) {
  formats::ImageSpace space = formats::ReadImageSpace(path, role + " '" + path + "'", ItkDecoders());
  ReadingNotes::Gather(space.notes);
  return space;
}

void RefuseOtherDicomObject(const std::string& path, const std::string& subject) {
  if (formats::IsDicom(path)) {
    formats::dicom::File(path, ItkDecoders()).RequireImage(subject);
  }
}

std::string GeometryLoss(const Image& image, const std::string& path) {
  return formats::PlacementLoss(image.geometry, path, ItkDecoders());
}

Image ReadImage(const ImageSource& source) {
  Image whole = ReadWholeImage(source.path, source.role);
  const formats::Layout& layout = whole.layout;
  const bool colour = layout.IsColour() && (source.keepsColour || !source.volume || layout.Volumes() > 1);
  const std::int64_t choicesInVolume = colour ? 1 : layout.components;
  const std::int64_t choice =
      ChooseVolume(source, Describe(source.role, whole.view()), layout.Volumes() * choicesInVolume);
  if (layout.Volumes() * layout.components == 1) {
    whole.layout.series.clear();
    return whole;
  }
  const Pixels pixels = whole.view(choice / choicesInVolume).pixels;
  const Pixels scalars{pixels.data, pixels.type, {1, 0, 0}};
  const auto at = [&](const Index3& voxel, int channel) {
    return scalars.Load({Offset(voxel, pixels.strides) + choice % choicesInVolume + channel, 0, 0});
  };
  // Some programs write a fourth byte of 0 throughout.
  bool hasAlpha = false;
  for (std::int64_t offset = 0; colour && layout.components == 4 && !hasAlpha && offset < whole.geometry.Voxels();
       ++offset) {
    hasAlpha = at(IndexAt(offset, whole.geometry.size), 3) != 0;
  }
  Image image = MakeImage(whole.geometry, colour ? PixelType::Float32 : whole.type(), [&](const Index3& voxel) {
    if (hasAlpha && at(voxel, 3) == 0) {
      return 0.0;
    }
    return colour ? 0.2125 * at(voxel, 0) + 0.7154 * at(voxel, 1) + 0.0721 * at(voxel, 2) : at(voxel, 0);
  });
  image.layout.fields = formats::Realigned(layout, true).fields;
  image.name = whole.name;
  image.notes = whole.notes;
  image.hounsfield = whole.hounsfield;
  return image;
}

}  // namespace cudafilters::io
