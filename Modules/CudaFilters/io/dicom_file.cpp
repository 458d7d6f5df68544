#include "io/dicom_file.h"

#include <algorithm>

#include "core/base/error.h"
#include "gdcmPixmapReader.h"
#include "gdcmSequenceOfFragments.h"
#include "gdcmUIDs.h"
#include "io/dicom_length.h"
#include "io/dicom_tags.h"
#include "io/itk_io.h"
#include "io/stored_voxels.h"
#include "io/text_cells.h"

namespace cudafilters::io {
namespace {

std::string_view BytesOf(const gdcm::DataSet& data, Tag tag) {
  const gdcm::ByteValue* value =
      data.FindDataElement(gdcm::Tag(tag)) ? data.GetDataElement(gdcm::Tag(tag)).GetByteValue() : nullptr;
  return value != nullptr ? std::string_view(value->GetPointer(), value->GetLength()) : std::string_view();
}

std::string TextOf(const gdcm::DataSet& data, Tag tag) {
  std::string text(BytesOf(data, tag));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return std::string(Trimmed(text));
}

double ShortOf(const gdcm::DataSet& data, Tag tag) {
  std::uint16_t value = 0;
  BytesOf(data, tag).copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

// Nothing, unless all are finite.
std::vector<double> NumbersOf(const gdcm::DataSet& data, Tag tag) {
  const Dialect dialect{'\\'};
  std::vector<double> numbers;
  for (const std::string& cell : dialect.Split(TextOf(data, tag))) {
    numbers.push_back(dialect.Parse(cell).value_or(NAN));
    if (!std::isfinite(numbers.back())) {
      return {};
    }
  }
  return numbers;
}

[[noreturn]] void RefuseDamaged(const std::string& path) {
  throw InputError("The DICOM file '" + path + "' is truncated or damaged; copy or export it again.");
}

void NameOtherObject(const gdcm::File& file, DicomHeader& header) {
  constexpr const char* kGiveImage = "give the image series that it belongs to";
  static const std::map<std::string, std::pair<const char*, const char*>> kByModality{
      {"RTSTRUCT", {"a set of contours", "convert it to a label map with SlicerRT or 'plastimatch convert'"}},
      {"RTPLAN", {"a treatment plan", "give its RTDOSE file or its CT"}},
      {"SEG", {"a segmentation", "convert it to a label map with Slicer or dcmqi's segimage2itkimage"}},
      {"REG", {"a registration", "load it in Slicer with SlicerRT and save it as an .h5 transform"}},
      {"SR", {"a structured report", kGiveImage}}};
  if (const auto known = kByModality.find(header.modality); known != kByModality.end()) {
    header.other = Concat(header.modality, " (", known->second.first, ")");
    header.cure = known->second.second;
    return;
  }
  std::string uid = TextOf(file.GetDataSet(), kClass);
  uid = uid.empty() ? TextOf(file.GetHeader(), kMediaClass) : uid;
  gdcm::UIDs classes;
  const char* const known = classes.SetFromUID(uid.c_str()) ? classes.GetName() : nullptr;
  const std::string name = known != nullptr ? known : uid;
  if (ShortOf(file.GetDataSet(), kRows) > 0 && name.find("Spectroscopy") == std::string::npos) {
    return;
  }
  // If a series lost its first or last slice in this way, it would look whole.
  if (name.empty() || name.find("Image Storage") != std::string::npos) {
    RefuseDamaged(header.path);
  }
  header.other = Concat(header.modality.empty() ? "object" : header.modality, " (",
                        header.IsDose() ? "histograms without a dose grid" : name, ")");
  header.cure = header.IsDose() ? "export the dose with its grid" : kGiveImage;
}

// The step from each frame to the next along `normal`. The offsets are distances from the first frame or, in the
// absolute form, the frames' z coordinates.
double FrameStep(const std::vector<double>& offsets, const Vec3& origin, const Vec3& normal,
                 const std::string& subject) {
  constexpr double kSamePlace = 0.01;  // In millimetres.
  const bool absolute = std::abs(offsets.front()) > kSamePlace;
  if (absolute && (std::abs(offsets.front() - origin[2]) > kSamePlace || std::abs(normal[2]) < 1 - 1e-6)) {
    throw InputError(subject + " has a GridFrameOffsetVector that starts neither at 0 nor at the z of an axial first " +
                     "frame, so its frames cannot be placed; export it again.");
  }
  const double step = (offsets.back() - offsets.front()) / static_cast<double>(offsets.size() - 1);
  for (std::size_t frame = 0; frame < offsets.size(); ++frame) {
    const double expected = offsets.front() + static_cast<double>(frame) * step;
    if (!(std::abs(offsets[frame] - expected) < kSliceTolerance * std::abs(step))) {
      throw InputError(subject + " has uneven steps in its GridFrameOffsetVector; export the dose on an even grid.");
    }
  }
  return absolute ? step / normal[2] : step;
}

}  // namespace

DicomHeader ReadDicomHeader(const std::string& path) {
  RefuseTruncatedDicom(path);
  gdcm::Reader reader;
  reader.SetFileName(path.c_str());
  if (!reader.ReadUpToTag(gdcm::Tag(kColumns))) {
    RefuseDamaged(path);
  }
  const auto text = [&](Tag tag) { return TextOf(reader.GetFile().GetDataSet(), tag); };
  DicomHeader header{path,
                     text(kModality),
                     text(kSeriesUid),
                     text(kSeriesNumber),
                     text(kSeriesDescription),
                     text(kInstanceUid),
                     text(kPosition),
                     "",
                     ""};
  NameOtherObject(reader.GetFile(), header);
  return header;
}

void RequireImageObject(const DicomHeader& header, const std::string& subject) {
  if (!header.other.empty()) {
    throw InputError(Concat(subject, " is a DICOM ", header.other, ", which is not read; ", header.cure, "."));
  }
}

void RequireDicomPixels(const std::string& path, const std::string& subject) {
  gdcm::Reader reader;
  reader.SetFileName(path.c_str());
  if (!reader.Read()) {
    RefuseDamaged(path);
  }
  const gdcm::DataSet& data = reader.GetFile().GetDataSet();
  if (!data.FindDataElement(gdcm::Tag(kPixelData))) {
    throw InputError(subject + " is truncated or has no integer pixel data; export it again, or convert it to NIfTI.");
  }
  const std::vector<double> stated = NumbersOf(data, kFrames);
  const double frames = stated.empty() ? 1 : std::max(stated.front(), 1.0);
  const bool subsampled = TextOf(data, kPhotometric).find("_42") != std::string::npos;
  const double values = ShortOf(data, kRows) * ShortOf(data, kColumns) * (subsampled ? 1 : ShortOf(data, kSamples));
  RequireWithinLimit(frames * values, subject);
  const double frameBytes = values * ShortOf(data, kBitsAllocated) / 8;
  if (const gdcm::SequenceOfFragments* coded = data.GetDataElement(gdcm::Tag(kPixelData)).GetSequenceOfFragments()) {
    // JPEG 2000 packs a blank frame into almost nothing, so only a huge one is held to the usual ratio.
    constexpr double kHugeFrame = 1U << 28U;
    const double room = std::max(kHugeFrame, kMostDeflation * static_cast<double>(coded->ComputeByteLength()));
    RequireRoom(frames * frameBytes, std::min(frameBytes, room) * static_cast<double>(coded->GetNumberOfFragments()));
  } else {
    RequireRoom(frames * frameBytes, static_cast<double>(BytesOf(data, kPixelData).size()));
  }
}

Image ReadDose(const std::string& path, const std::string& subject) {
  gdcm::PixmapReader reader;
  reader.SetFileName(path.c_str());
  if (!reader.Read()) {
    RefuseDamaged(path);
  }
  const gdcm::Pixmap& pixmap = reader.GetPixmap();
  const auto numbers = [&](Tag tag, std::size_t count, const char* name) {
    std::vector<double> values = NumbersOf(reader.GetFile().GetDataSet(), tag);
    if (values.size() != count) {
      throw InputError(Concat(subject, " has ", values.size(), " numbers in its ", name, " where a dose needs ", count,
                              "; export it again."));
    }
    return values;
  };
  const std::vector<double> position = numbers(kPosition, 3, "ImagePositionPatient");
  const std::vector<double> axes = numbers(kOrientation, 6, "ImageOrientationPatient");
  const std::vector<double> spacing = numbers(kPixelSpacing, 2, "PixelSpacing");
  const double scaling = numbers(kDoseScaling, 1, "DoseGridScaling").front();
  const std::int64_t frames = pixmap.GetNumberOfDimensions() > 2 ? pixmap.GetDimension(2) : 1;

  const Vec3 across = Normalized(Vec3{{axes[0], axes[1], axes[2]}});
  const Vec3 down = Normalized(Vec3{{axes[3], axes[4], axes[5]}});
  const Vec3 normal = Normalized(Cross(across, down));
  const Vec3 first{{position[0], position[1], position[2]}};
  const double step =
      frames > 1 ? FrameStep(numbers(kFrameOffsets, frames, "GridFrameOffsetVector"), first, normal, subject) : 1;
  Geometry grid;
  grid.size = {pixmap.GetColumns(), pixmap.GetRows(), frames};
  grid.spacing = {{spacing[1], spacing[0], std::abs(step)}};
  grid.direction = Transposed({{across, down, normal}});
  grid.origin = first + (std::min(step, 0.0) * static_cast<double>(frames - 1)) * normal;
  Validate(grid, subject);

  const gdcm::PixelFormat& format = pixmap.GetPixelFormat();
  // Writers disagree on the order of the two halves of such a value.
  if (format.GetBitsAllocated() == 32 &&
      reader.GetFile().GetHeader().GetDataSetTransferSyntax() == gdcm::TransferSyntax::ExplicitVRBigEndian) {
    throw InputError(subject + " is a 32-bit dose in the retired big-endian encoding; export it as little-endian.");
  }
  const bool isSigned = format.GetPixelRepresentation() != 0;
  Image stored(grid, format.GetBitsAllocated() == 16 ? (isSigned ? PixelType::Int16 : PixelType::UInt16)
                                                     : (isSigned ? PixelType::Int32 : PixelType::UInt32));
  if (pixmap.GetBufferLength() != stored.size() || !pixmap.GetBuffer(reinterpret_cast<char*>(stored.data()))) {
    RefuseDamaged(path);
  }
  const Pixels pixels = stored.view().pixels;
  return MakeImage(grid, PixelType::Float32, [&](const Index3& voxel) {
    return scaling * pixels.Load({voxel[0], voxel[1], step > 0 ? voxel[2] : frames - 1 - voxel[2]});
  });
}

}  // namespace cudafilters::io
