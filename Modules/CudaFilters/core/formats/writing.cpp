#include "core/formats/writing.h"

#include "core/base/names.h"
#include "core/formats/diffusion.h"
#include "core/formats/fields.h"
#include "core/formats/files.h"
#include "core/formats/nrrd.h"
#include "core/formats/reading.h"
#include "core/formats/text.h"

namespace cudafilters::formats {

void RequireFormatHolds(const std::string& path, const ImageView& first, const Layout& layout,
                        const std::string& typeOption) {
  const std::string name = std::filesystem::path(path).filename().string();
  const std::string extension = FullExtension(path);
  const std::string format = FormatOfName(path);
  const auto is = [&](const char* formats) { return Contains(formats, " " + format + " "); };
  const auto refuseIf = [&](bool condition, const std::string& what, const std::string& cure = "") {
    if (condition) {
      throw InputError(Concat("'", name, "' cannot hold ", what, "; ", cure, "use .nii.gz or .nrrd."));
    }
  };
  const PixelType type = first.pixels.type;
  const bool picture = is(" PNG JPEG BMP ");
  const bool volume = first.geometry.size[2] > 1;
  refuseIf(extension == ".nia", "an image that can be read again");
  refuseIf(picture && volume, "a volume");
  refuseIf(is(" GDCM ") && volume, "a volume, which as a DICOM Secondary Capture has no patient or frame of reference");
  refuseIf(layout.Volumes() > 1 && !is(" Nifti Nrrd Meta HDF5 "), "a series of volumes");
  refuseIf(layout.components > 1 && is(" Gipl "), "several components");
  refuseIf(layout.fields.count(kNominalB) != 0 && !is(" Nifti Nrrd Meta HDF5 "), "diffusion gradients");
  refuseIf(picture && type != PixelType::UInt8 && !(type == PixelType::UInt16 && is(" PNG ")), NameOf(type) + " pixels",
           "give " + typeOption + " uint8, or ");
  refuseIf(is(" GDCM ") && (type == PixelType::Float32 || SizeOf(type) > 4), NameOf(type) + " pixels");
  // The header names its data file on one line, where these stand for a pattern or a list, or are lost.
  if ((extension == ".nhdr" || extension == ".mhd") &&
      (name.find_first_of("%\n\r") != std::string::npos || StartsWith(name, "LIST") || StartsWith(name, " "))) {
    throw InputError(Concat("'", name,
                            "' could not be read again, since its header would mistake the name of its data ",
                            "file for a pattern; leave out '%' and a leading 'LIST' or space, or use .nrrd or .mha."));
  }
}

bool StoresVolumesAsComponents(const std::string& path, const Layout& layout) {
  return FormatOfName(path) == "Nrrd" && layout.fields.count(kNominalB) != 0 && layout.Volumes() > 1 &&
         layout.components == 1;
}

Fields FieldsToWrite(const std::string& path, const Layout& layout) {
  Fields fields = layout.segments;
  for (const auto& [key, value] : layout.fields) {
    if (StartsWith(key, "DWMRI_") || key == kMeasurementFrame) {
      fields[key] = value;
    }
  }
  if (fields.count(kNominalB) != 0 && FormatOfName(path) == "Nrrd") {
    fields["modality"] = "DWMRI";
  }
  if (layout.segmentation && layout.segments.empty()) {
    fields["intent_code"] = std::to_string(kLabelIntent);
  }
  return fields;
}

void FinishFile(const std::string& path, const Layout& layout) {
  if (FormatOfName(path) == "Nrrd" && layout.fields.count(kMeasurementFrame) != 0) {
    DeclareNrrdFrame(path);
  }
}

}  // namespace cudafilters::formats
