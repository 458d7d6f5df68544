#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "core/base/context.h"
#include "core/motion/series.h"
#include "core/registration/registration.h"
#include "core/resampling/transform_chain.h"

// What the sources of the extension share. cudafilters/_core.pyi lists the functions, and the Python modules beside it
// check shapes, choose layouts and allocate outputs before they call them.

namespace cudafilters::python {

namespace nb = nanobind;

using Numbers = std::vector<double>;
/// Size, spacing, origin and the direction's rows, as in the class `Grid`.
using GridFields = std::tuple<std::vector<std::int64_t>, Numbers, Numbers, Numbers>;

Geometry ToGeometry(const GridFields& grid);
GridFields FieldsOf(const Geometry& geometry);

/// An array with the axes ([volume,] [z,] [y,] x [, component]), whose memory it keeps alive.
class View {
 public:
  View(nb::ndarray<nb::ro> array, int dimension, bool vector, const std::optional<GridFields>& grid, std::string name);

  /// With what its file says: see `ImageView`.
  void Annotate(std::vector<std::string> notes, bool hounsfield);

  const SeriesView& series() const { return series_; }
  const ImageView& image() const { return series_.first; }
  /// Only for arrays that the package has allocated.
  MutableSeriesView outputs() const;
  MutableImageView output() const { return outputs().first; }

 private:
  nb::ndarray<nb::ro> array_;
  SeriesView series_;
};

inline std::optional<ImageView> ImageOf(const View* view) {
  return view != nullptr ? std::optional(view->image()) : std::nullopt;
}

/// Where one call runs, and who hears of its progress.
class Call {
 public:
  /// A `device` under 0 is the current one. If `patient`, progress is reported only once the call has run for a while,
  /// and then ends with an empty stage.
  Call(nb::handle backend, nb::handle threads, nb::object progress, bool patient, int device, std::uintptr_t stream);

  /// Runs `job` without the GIL. An exception from a signal handler or the progress callback cancels it, and is raised.
  void Run(const std::function<void(const Context&)>& job) const;

 private:
  Context context_;
  nb::object progress_;
  bool patient_;
  int device_;
};

// These convert a user's setting, and name `argument` if they cannot.

double Number(nb::handle value, const char* argument);
std::int64_t Whole(nb::handle value, const char* argument);
int SmallWhole(nb::handle value, const char* argument);

std::string Word(nb::handle value);

template <class Enum>
Enum Named(nb::handle value, const char* argument) {
  return ParseName<Enum>(Word(value), argument);
}

/// Homogeneous, so 3 × 3 for a 2D map.
using MatrixRows = std::vector<Numbers>;
/// A matrix, or else a field with 0 for displacements or the order of its B-spline.
using Steps = std::vector<std::tuple<std::optional<MatrixRows>, const View*, int>>;

Affine ToAffine(const MatrixRows& rows);
MatrixRows RowsOf(const Affine& map, int dimension);
TransformChain ToChain(const Steps& steps);
inline std::vector<TransformChain> ToChains(const std::vector<Steps>& each) {
  std::vector<TransformChain> chains(each.size());
  std::transform(each.begin(), each.end(), chains.begin(), ToChain);
  return chains;
}
/// Each step as (matrix, vectors, grid, order), with None for what it lacks.
nb::list StepsOf(const TransformChain& chain, int dimension);

inline Numbers NumbersOf(const Vec3& vector, int dimension) {
  return {vector.entries.begin(), vector.entries.begin() + dimension};
}

/// A Python object that keeps `owner` alive.
nb::capsule Keep(std::shared_ptr<const void> owner);

/// A NumPy array over `data`, which `owner` holds.
template <class T>
nb::object ArrayOver(T* data, std::initializer_list<std::size_t> shape, std::shared_ptr<const void> owner) {
  return nb::cast(nb::ndarray<nb::numpy, T>(data, shape, Keep(std::move(owner))), nb::rv_policy::reference);
}

template <class T>
nb::object ArrayOf(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(values));
  return ArrayOver(owner->data(), shape, owner);
}

/// Work that few callers want, such as a picture, left for when it is asked for.
struct Deferred {
  std::function<nb::object(const nb::args&)> make;
};

/// What the class `Registration` is made from.
nb::tuple FoundOf(const RegistrationResult& result);

void BindCalls(nb::module_& module);
void BindTransforms(nb::module_& module);
void BindResults(nb::module_& module);
void BindFilters(nb::module_& module);
void BindAlignments(nb::module_& module);
void BindMeasures(nb::module_& module);
void BindFiles(nb::module_& module);
void BindReview(nb::module_& module);
void BindStudies(nb::module_& module);

}  // namespace cudafilters::python
