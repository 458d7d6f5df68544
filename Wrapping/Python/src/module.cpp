#include "binding.h"
#include "core/image/grids.h"

namespace cudafilters::python {
namespace {

PixelType PixelTypeOf(const nb::dlpack::dtype& type, const std::string& name) {
  if (type == nb::dtype<bool>()) {
    return PixelType::UInt8;
  }
  for (int index = 0; index <= static_cast<int>(PixelType::Float64); ++index) {
    const auto candidate = static_cast<PixelType>(index);
    if (VisitPixelType(candidate, [&](auto zero) { return type == nb::dtype<decltype(zero)>(); })) {
      return candidate;
    }
  }
  throw nb::type_error(Concat("'", name, "' holds neither integers nor floats; convert it.").c_str());
}

[[noreturn]] void RefuseType(nb::handle value, const char* argument, const char* wanted) {
  PyErr_Clear();
  throw nb::type_error(
      Concat(argument, " cannot be of type ", nb::inst_name(value).c_str(), "; give ", wanted).c_str());
}

}  // namespace

Geometry ToGeometry(const GridFields& grid) {
  const auto& [size, spacing, origin, direction] = grid;
  const std::size_t axes = size.size();
  if (axes < 2 || axes > 3 || spacing.size() != axes || origin.size() != axes || direction.size() != axes * axes) {
    throw InputError("A grid lacks a size, a spacing or an origin for each of 2 or 3 axes; make it with Grid.of.");
  }
  Geometry geometry;
  geometry.dimension = static_cast<int>(axes);
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    geometry.size[axis] = size[axis];
    geometry.spacing[axis] = spacing[axis];
    geometry.origin[axis] = origin[axis];
    std::copy_n(&direction[axis * axes], axes, geometry.direction[axis].entries.begin());
  }
  return geometry;
}

GridFields FieldsOf(const Geometry& geometry) {
  const int axes = geometry.dimension;
  Numbers direction;
  for (int row = 0; row < axes; ++row) {
    std::copy_n(geometry.direction[row].entries.begin(), axes, std::back_inserter(direction));
  }
  return {{geometry.size.begin(), geometry.size.begin() + axes},
          NumbersOf(geometry.spacing, axes),
          NumbersOf(geometry.IndexToPhysical().offset, axes),
          direction};
}

View::View(nb::ndarray<nb::ro> array, int dimension, bool vector, const std::optional<GridFields>& grid,
           std::string name)
    : array_(std::move(array)) {
  const int x = static_cast<int>(array_.ndim()) - (vector ? 2 : 1);
  const int leading = x + 1 - dimension;
  if (dimension < 1 || dimension > 3 || leading < 0 || leading > 1 ||
      (vector && array_.shape(x + 1) > 1 && array_.stride(x + 1) != 1)) {
    throw InputError(Concat("'", name, "' does not have the axes of an image; give it 2, 3 or 4."));
  }
  ImageView& image = series_.first;
  image.geometry = grid ? ToGeometry(*grid) : Geometry{};
  image.geometry.dimension = dimension == 2 ? 2 : 3;
  image.pixels = {array_.data(), PixelTypeOf(array_.dtype(), name)};
  image.pixels.components = vector ? static_cast<int>(array_.shape(x + 1)) : 1;
  // An axis of one voxel may have any stride. A dense one keeps the image on the fast paths.
  std::int64_t dense = image.pixels.components;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t size = axis < dimension ? array_.shape_ptr()[x - axis] : 1;
    image.geometry.size[axis] = size;
    image.pixels.strides[axis] = size > 1 ? array_.stride(x - axis) : dense;
    dense *= size;
  }
  image.location = array_.device_type() == nb::device::cpu::value ? Location::Host : Location::Device;
  image.name = std::move(name);
  if (leading == 1) {
    series_.volumes = array_.shape_ptr()[0];
    series_.stride = array_.stride(0);
  }
}

void View::Annotate(std::vector<std::string> notes, bool hounsfield) {
  series_.first.notes = std::move(notes);
  series_.first.hounsfield = hounsfield;
}

MutableSeriesView View::outputs() const {
  const ImageView& first = series_.first;
  const Pixels& pixels = first.pixels;
  const MutablePixels writable{const_cast<void*>(pixels.data), pixels.type, pixels.strides, pixels.components};
  return {{writable, first.geometry, first.location, first.name}, series_.volumes, series_.stride};
}

double Number(nb::handle value, const char* argument) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) {
    RefuseType(value, argument, "a number.");
  }
  return number;
}

std::int64_t Whole(nb::handle value, const char* argument) {
  const nb::object index = nb::steal(PyNumber_Index(value.ptr()));
  if (!index.is_valid()) {
    RefuseType(value, argument, "a whole number.");
  }
  std::int64_t number = 0;
  if (!nb::try_cast(index, number)) {
    throw InputError(Concat(argument, " does not fit 64 bits; give a smaller number."));
  }
  return number;
}

int SmallWhole(nb::handle value, const char* argument) {
  const std::int64_t number = Whole(value, argument);
  if (number < 0 || number > std::numeric_limits<int>::max()) {
    throw InputError(Concat(argument, " cannot be ", number, "; give a small whole number that is not negative."));
  }
  return static_cast<int>(number);
}

std::string Word(nb::handle value) {
  std::string word;
  return nb::try_cast(value, word) && word.find('\0') == std::string::npos ? word : nb::repr(value).c_str();
}

nb::capsule Keep(std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  return {new Owner(std::move(owner)), [](void* kept) noexcept { delete static_cast<Owner*>(kept); }};
}

void BindModule(nb::module_& module) {
  // The translator that is registered last is tried first.
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<InputError> input(module, "InputError", PyExc_ValueError);
  const nb::exception<BackendError> backend(module, "BackendError", error);
  const nb::exception<OutOfDeviceMemory> memory(module, "OutOfDeviceMemory", backend);
  error.attr("__doc__") = "A job failed for a reason other than its input.";
  input.attr("__doc__") = "An image or a setting cannot be used as given.";
  backend.attr("__doc__") = "The cuda back end was asked for and is not usable, or a CUDA call failed.";
  memory.attr("__doc__") = "The job did not fit in GPU memory. Nothing leaks, and the next call works.";

  module.attr("VERSION") = Version();
  nb::class_<View>(module, "View")
      .def(nb::init<nb::ndarray<nb::ro>, int, bool, const std::optional<GridFields>&, std::string>())
      .def("annotate", &View::Annotate);
  nb::class_<Deferred>(module, "Deferred").def("__call__", [](const Deferred& work, const nb::args& arguments) {
    return work.make(arguments);
  });

  module.def("validate_grid",
             [](const GridFields& grid, const std::string& subject) { Validate(ToGeometry(grid), subject); });
  module.def("is_same_grid",
             [](const GridFields& a, const GridFields& b) { return IsSameGrid(ToGeometry(a), ToGeometry(b)); });
  module.def("with_spacing", [](const GridFields& grid, const Numbers& spacing, std::int64_t valuesPerVoxel) {
    return FieldsOf(WithSpacing(ToGeometry(grid), spacing, valuesPerVoxel, "spacing"));
  });

  BindCalls(module);
  BindTransforms(module);
  BindResults(module);
  BindFilters(module);
  BindAlignments(module);
  BindMeasures(module);
  BindFiles(module);
  BindReview(module);
  BindStudies(module);
}

}  // namespace cudafilters::python

NB_MODULE(_core, module) {
  cudafilters::python::BindModule(module);
}
