#include "core/formats/dicom_file.h"

#include "core/base/error.h"
#include "core/formats/text.h"

namespace cudafilters::formats::dicom {
namespace {

constexpr std::string_view kStandardClasses = "1.2.840.10008.5.1.4.1.1.";
constexpr const char* kGiveImage = "give the image series that it belongs to";

// Whether a class is `family`, or one of those under it.
bool IsOfFamily(const std::string& storageClass, const char* family) {
  return StartsWith(storageClass + ".", std::string(family) + ".");
}

// Some of these hold a blank frame or a preview all the same.
const char* NameOfOtherClass(const std::string& storageClass) {
  constexpr std::array<std::pair<const char*, const char*>, 9> kNames{
      {{"4.2", "MR spectroscopy"},
       {"9", "a waveform"},
       {"11", "a presentation state"},
       {"66", "raw data"},
       {"88", "a structured report"},
       {"104.1", "an Encapsulated PDF"},
       {"1.2.840.10008.1.3.10", "an index of files"},
       {"1.3.12.2.1107.5.9.1", "a non-image object of Siemens'"},
       {"1.3.46.670589.11.0.0.12", "a non-image object of Philips'"}}};
  constexpr const char* kPhilipsColourImage = "1.3.46.670589.11.0.0.12.3";
  for (const auto& [family, name] : kNames) {
    if (IsOfFamily(storageClass, family) && storageClass != kPhilipsColourImage) {
      return name;
    }
  }
  return nullptr;
}

bool IsImageClass(const std::string& storageClass) {
  constexpr std::array kFamilies{"1",  "2",  "3",  "4",  "5",  "6",   "7",   "12",
                                 "13", "14", "20", "30", "77", "128", "130", "481.1"};
  const bool isWholeUid = std::count(storageClass.begin(), storageClass.end(), '.') > 4;
  return !isWholeUid && std::any_of(kFamilies.begin(), kFamilies.end(),
                                    [&](const char* family) { return IsOfFamily(storageClass, family); });
}

void NameOtherObject(File& file) {
  static const std::map<std::string, std::pair<const char*, const char*>> kByModality{
      {"RTSTRUCT", {"a set of contours", "convert it to a label map with SlicerRT or 'plastimatch convert'"}},
      {"RTPLAN", {"a treatment plan", "give its RTDOSE file or its CT"}},
      {"SEG", {"a segmentation", "convert it to a label map with Slicer or dcmqi's segimage2itkimage"}},
      {"REG", {"a registration", "load it in Slicer with SlicerRT and save it as an .h5 transform"}},
      {"SR", {"a structured report", kGiveImage}}};
  const auto call = [&](const std::string& name, const char* cure) {
    file.other = Concat(file.modality.empty() ? "object" : file.modality, " (", name, ")");
    file.cure = cure;
  };
  if (const auto known = kByModality.find(file.modality); known != kByModality.end()) {
    return call(known->second.first, known->second.second);
  }
  if (const char* const name = NameOfOtherClass(file.storageClass)) {
    return call(name, kGiveImage);
  }
  if (file.pixelTag != 0) {
    return;
  }
  // If a series lost its first or last slice in this way, it would look whole.
  if (file.storageClass.empty() || IsImageClass(file.storageClass) || (file.IsDose() && file.data.Short(kRows) > 0)) {
    file.RefuseDamaged("it ends before its pixels");
  }
  file.IsDose() ? call("histograms without a dose grid", "export the dose with its grid")
                : call("an object without pixels", kGiveImage);
}

}  // namespace

File::File(const std::string& name, const Decoders& decoders, const std::string& subject)
    : path(name), called(subject.empty() ? "The DICOM file '" + name + "'" : subject) {
  try {
    static_cast<Parsed&>(*this) = Parse(name, decoders);
  } catch (const Damage& damage) {
    RefuseDamaged(damage.what());
  }
  modality = data.Text(kModality);
  storageClass = data.Text(data.Text(kClass).empty() ? kMediaClass : kClass);
  storageClass.erase(0, StartsWith(storageClass, kStandardClasses) ? kStandardClasses.size() : 0);
  NameOtherObject(*this);
}

void File::RequireImage(const std::string& subject) const {
  if (!other.empty()) {
    throw InputError(Concat(subject, " is a DICOM ", other, ", which is not read; ", cure, "."));
  }
}

void File::RefuseDamaged(const std::string& clause) const {
  throw InputError(Concat(called, " is truncated or damaged (", clause, "); copy or export it again."));
}

}  // namespace cudafilters::formats::dicom
