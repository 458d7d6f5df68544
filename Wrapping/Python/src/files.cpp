#include "core/formats/files.h"

#include "binding.h"
#include "core/formats/dicom_folder.h"
#include "core/formats/fields.h"
#include "core/formats/nifti_file.h"
#include "core/formats/reading.h"
#include "core/formats/stored_voxels.h"
#include "core/formats/text.h"
#include "core/formats/writing.h"

namespace cudafilters::python {
namespace {

using formats::Fields;
using TimeAxis = std::pair<double, double>;

// Headers hold text in any encoding.
nb::str LenientText(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

// The decoders of cudafilters/_decoders.py. Core calls them without the GIL.
class PythonDecoders final : public formats::Decoders {
 public:
  explicit PythonDecoders(nb::handle decoders) : decoders_(decoders) {}

  std::string FormatOf(const std::string& path) const override {
    return Enter([&] { return nb::cast<std::string>(decoders_.attr("format_of")(path)); });
  }

  formats::ItkHeader ReadHeader(const std::string& path, const std::string& format) const override {
    return Enter([&] {
      formats::ItkHeader header;
      std::string type;
      bool complex = false;
      std::tie(header.size, header.spacing, header.origin, header.direction, type, header.components, complex,
               header.fields) =
          nb::cast<std::tuple<std::vector<std::int64_t>, Numbers, Numbers, Numbers, std::string, int, bool, Fields>>(
              decoders_.attr("read_header")(path, format));
      header.type = ParseName<PixelType>(type, "The pixel type");
      header.kind = complex                 ? formats::PixelKind::Complex
                    : header.components > 1 ? formats::PixelKind::Vector
                                            : formats::PixelKind::Scalar;
      return header;
    });
  }

  void ReadVoxels(const std::string& path, const std::string& format, formats::Image& image) const override {
    Enter([&] {
      const auto voxels =
          nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(decoders_.attr("read_voxels")(path, format));
      if (voxels.nbytes() != image.size()) {
        throw std::runtime_error("it changed while it was read");
      }
      std::memcpy(image.data(), voxels.data(), image.size());
    });
  }

  formats::ByteSource OpenGzip(const std::string& path) const override {
    const std::shared_ptr<PyObject> file(Enter([&] { return decoders_.attr("open_gzip")(path).release().ptr(); }),
                                         [](PyObject* opened) {
                                           const nb::gil_scoped_acquire gil;
                                           Py_DECREF(opened);
                                         });
    return [this, file](std::byte* bytes, std::size_t count) {
      return Enter([&] {
        constexpr std::size_t kBlock = 1U << 22U;
        std::size_t done = 0;
        for (std::size_t found = 1; found != 0 && done < count; done += found) {
          const auto block = nb::cast<nb::bytes>(nb::handle(file.get()).attr("read")(std::min(count - done, kBlock)));
          std::memcpy(bytes + done, block.data(), found = block.size());
        }
        return done;
      });
    };
  }

  std::string Inflate(std::string_view deflated) const override {
    return Enter([&] {
      const auto plain = nb::cast<nb::bytes>(decoders_.attr("inflate")(nb::bytes(deflated.data(), deflated.size())));
      return std::string(plain.c_str(), plain.size());
    });
  }

  // Runs `job` without the GIL. An exception of the decoders that is not about the file, such as Ctrl-C's, is raised.
  template <class Job>
  auto Run(const Job& job) const {
    try {
      const nb::gil_scoped_release released;
      auto result = job();
      if (!raised_) {
        return result;
      }
    } catch (const InputError& error) {
      throw InputError(LenientText(error.what()).c_str());
    } catch (const Cancelled&) {
    }
    std::rethrow_exception(raised_);
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> Enter(const Action& action) const {
    const nb::gil_scoped_acquire gil;
    try {
      return action();
    } catch (const nb::python_error& error) {
      if (error.matches(PyExc_EOFError)) {
        throw formats::Damage(nb::str(error.value()).c_str());
      }
      if (error.matches(PyExc_RuntimeError) || error.matches(PyExc_OSError)) {
        throw std::runtime_error(nb::str(error.value()).c_str());
      }
      if (error.matches(PyExc_MemoryError)) {
        throw std::bad_alloc();
      }
      raised_ = std::current_exception();
      throw Cancelled();
    }
  }

  nb::handle decoders_;
  mutable std::exception_ptr raised_;
};

formats::Layout LayoutWith(const Fields& fields) {
  formats::Layout layout;
  formats::Adopt(layout, fields);
  return layout;
}

formats::Layout LayoutOf(const View& image, const std::optional<TimeAxis>& time, const Fields& fields, bool isColour) {
  formats::Layout layout = LayoutWith(fields);
  layout.components = image.image().pixels.components;
  if (time) {
    layout.series = {{image.series().volumes, time->first, time->second}};
  }
  const double intent = formats::NumberIn(formats::FieldText(fields, "intent_code"), 0);
  // NIfTI stores a colour only in bytes, and with no intent.
  const bool colour = isColour && image.image().pixels.type == PixelType::UInt8 && intent == 0;
  layout.kind = layout.components == 1             ? formats::PixelKind::Scalar
                : colour                           ? formats::PixelKind::Colour
                : intent == formats::kTensorIntent ? formats::PixelKind::Tensor
                                                   : formats::PixelKind::Vector;
  return layout;
}

// SimpleITK does not tell colours from other components, and itself stores them as vectors of bytes.
bool MayHoldColour(const formats::Image& image) {
  if (image.layout.kind != formats::PixelKind::Vector ||
      formats::Contains(" PNG TIFF LSM ", " " + formats::FormatOfName(image.name) + " ")) {
    return true;
  }
  const std::string kinds = LowerCase(formats::FieldText(formats::StoredVoxels(image.name).fields, "kinds"));
  return formats::Contains(kinds, "color") || (image.type() == PixelType::UInt8 && !formats::Contains(kinds, "list"));
}

// The bytes, their type, the grid, the components, whether those are complex, each further axis, the fields, the notes,
// whether the values are Hounsfield units, and whether the components may be colours.
nb::tuple ReadFile(const std::string& path, const std::string& subject, nb::handle lent) {
  const PythonDecoders decoders(lent);
  const auto image =
      std::make_shared<formats::Image>(decoders.Run([&] { return formats::ReadImageFile(path, subject, decoders); }));
  const formats::Layout& layout = image->layout;
  nb::list series;
  for (const formats::Layout::Axis& axis : layout.series) {
    series.append(nb::make_tuple(axis.size, axis.spacing, axis.origin));
  }
  nb::dict fields;
  for (const auto& [key, value] : formats::AllFields(layout)) {
    fields[LenientText(key)] = LenientText(value);
  }
  nb::list notes;
  for (const std::string& note : image->notes) {
    notes.append(LenientText(note));
  }
  return nb::make_tuple(ArrayOver(reinterpret_cast<std::uint8_t*>(image->data()), {image->size()}, image),
                        NameOf(image->type()), FieldsOf(image->geometry), layout.components,
                        layout.kind == formats::PixelKind::Complex, series, fields, notes, image->hounsfield,
                        MayHoldColour(*image));
}

void BindFields(nb::module_& module) {
  using formats::AllFields;
  module.attr("PLANE_FIELD") = formats::kPlane;
  module.def("kept_fields", [](const Fields& fields) { return AllFields(LayoutWith(fields)); });
  module.def("is_segmentation", [](const Fields& fields) { return LayoutWith(fields).segmentation; });
  module.def("blended_fields", [](const Fields& fields) { return AllFields(formats::Blended(LayoutWith(fields))); });
  module.def("moved_fields",
             [](const Fields& fields, const GridFields& from, const GridFields& to, const Steps& steps) {
               return AllFields(formats::Moved(LayoutWith(fields), ToGeometry(from), ToGeometry(to), ToChain(steps)));
             });
  module.def("turned_fields", [](const Fields& fields, const Fields& source, const std::vector<Steps>& steps) {
    return AllFields(formats::TurnedByVolume(LayoutWith(fields), LayoutWith(source), ToChains(steps)));
  });
  module.def("realigned_fields", [](const Fields& fields, bool sameSlices) {
    return AllFields(formats::Realigned(LayoutWith(fields), sameSlices));
  });
  module.def("fields_in_space_of", [](const Fields& reference, const Fields& fields) {
    return AllFields(formats::InSpaceOf(LayoutWith(reference), LayoutWith(fields)));
  });
}

void BindNifti(nb::module_& module) {
  module.def("nifti_units",
             [](int units) { return std::pair(formats::NiftiMillimetres(units), formats::NiftiSeconds(units)); });
  module.def("nifti_grid", [](const MatrixRows& toRas, int units, const Index3& size, int dimension,
                              const std::array<double, 3>& nominal) {
    return FieldsOf(formats::GridInLps(ToAffine(toRas), units, size, dimension, {nominal}));
  });
  module.def("nifti_codes", [](const GridFields& grid, const Fields& fields) {
    formats::NiftiHeader header;
    formats::SetForms(header, ToGeometry(grid), fields);
    return std::pair(static_cast<int>(header.sformCode), static_cast<int>(header.qformCode));
  });
  module.def("part_of_pair", formats::PartOfPair);
  module.def("has_vectors_in_ras", formats::HasVectorsInRas);
  module.def("write_nifti", [](const View& image, const std::optional<TimeAxis>& time, const Fields& fields,
                               bool isColour, const std::string& path) {
    const nb::gil_scoped_release released;
    return formats::WriteNifti(image.image(), LayoutOf(image, time, fields, isColour), path);
  });
}

}  // namespace

void BindFiles(nb::module_& module) {
  BindFields(module);
  BindNifti(module);
  module.def("read_file", ReadFile);
  module.def("dicom_folder", [](const std::string& path) {
    const std::optional<formats::DicomFolder> named = formats::AsDicomFolder(path);
    return named ? std::optional(named->folder.string()) : std::nullopt;
  });
  module.def("plan_file", [](const View& image, const std::optional<TimeAxis>& time, const Fields& fields,
                             bool isColour, const std::string& path) {
    const formats::Layout layout = LayoutOf(image, time, fields, isColour);
    formats::RequireFormatHolds(path, image.image(), layout, "dtype");
    const std::string format = formats::FormatOfName(path);
    return std::tuple(format, formats::WithLowerCaseExtension(path),
                      FieldsOf(formats::BetweenItkAndLps(image.image().geometry, format)),
                      formats::FieldsToWrite(path, layout), formats::StoresVolumesAsComponents(path, layout));
  });
  module.def("finish_file",
             [](const std::string& path, const Fields& fields) { formats::FinishFile(path, LayoutWith(fields)); });
  module.def("placement_loss", [](const GridFields& grid, const std::string& path, nb::handle lent) {
    const PythonDecoders decoders(lent);
    return decoders.Run([&] { return formats::PlacementLoss(ToGeometry(grid), path, decoders); });
  });
}

}  // namespace cudafilters::python
