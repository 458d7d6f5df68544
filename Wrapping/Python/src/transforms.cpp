#include "binding.h"
#include "core/deformable/inverse.h"
#include "core/formats/field_kinds.h"
#include "core/formats/transform_claims.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::python {
namespace {

nb::object VectorsOf(const TransformStep& step) {
  const auto& [data, type, strides, components] = step.field.pixels;
  const Geometry& grid = step.field.geometry;
  const std::array<std::size_t, 4> shape{static_cast<std::size_t>(grid.size[2]), static_cast<std::size_t>(grid.size[1]),
                                         static_cast<std::size_t>(grid.size[0]), static_cast<std::size_t>(components)};
  const std::array<std::int64_t, 4> steps{strides[2], strides[1], strides[0], 1};
  const int first = 3 - grid.dimension;
  return nb::cast(nb::ndarray<nb::numpy, nb::ro>(data, 4 - first, &shape[first], Keep(step.owner), &steps[first],
                                                 type == PixelType::Float32 ? nb::dtype<float>() : nb::dtype<double>()),
                  nb::rv_policy::reference);
}

nb::list InvertSteps(const Call& call, const Steps& steps, int dimension) {
  const TransformChain chain = ToChain(steps);
  TransformChain inverse;
  call.Run([&](const Context& context) { inverse = Invert(chain, context); });
  return StepsOf(inverse, dimension);
}

// Both views are tables of rows in host memory.
void MovePoints(const Call& call, const Steps& steps, const View& from, const View& to) {
  const TransformChain chain = ToChain(steps);
  call.Run([&](const Context& context) {
    const auto& [data, type, strides, dimension] = from.image().pixels;
    const Pixels given{data, type, {1, strides[0], 0}};
    std::vector<Vec3> points(from.image().geometry.Voxels());
    for (std::size_t row = 0; row < points.size(); ++row) {
      for (int axis = 0; axis < dimension; ++axis) {
        points[row][axis] = given.Load({axis, static_cast<std::int64_t>(row), 0});
      }
    }
    MutablePixels moved = to.output().pixels;
    moved.strides = {1, 0, 0};
    std::int64_t next = 0;
    for (const Vec3& point : TransformPoints(chain, points, context)) {
      for (int axis = 0; axis < dimension; ++axis) {
        moved.Store({next++, 0, 0}, point[axis]);
      }
    }
  });
}

template <void (*kMap)(const TransformChain&, const MutableImageView&, const Context&)>
void MapOver(const Call& call, const Steps& steps, const View& output) {
  const TransformChain chain = ToChain(steps);
  call.Run([&](const Context& context) { kMap(chain, output.output(), context); });
}

// From the opening bytes of a file, or from a dictionary of its header's fields.
std::string KindOfField(nb::handle header, const std::string& subject) {
  if (nb::bytes opening; nb::try_cast(header, opening)) {
    return NameOf(formats::KindOfField(formats::MarksOfField({opening.c_str(), opening.size()}), subject));
  }
  return NameOf(formats::KindOfField(nb::cast<formats::FieldMarks>(header), subject));
}

nb::object AsDisplacements(const View& field, const std::string& kind, const std::string& subject) {
  const auto chain = formats::AsDisplacements(field.image(), ParseName<formats::FieldKind>(kind, "kind"), subject);
  return chain ? nb::object(StepsOf(*chain, field.image().geometry.dimension)) : nb::none();
}

}  // namespace

Affine ToAffine(const MatrixRows& rows) {
  const int dimension = rows.size() == 3 ? 2 : 3;
  Affine map;
  for (int row = 0; row < dimension; ++row) {
    map.offset[row] = rows.at(row).at(dimension);
    std::copy_n(rows[row].begin(), dimension, map.linear[row].entries.begin());
  }
  return map;
}

MatrixRows RowsOf(const Affine& map, int dimension) {
  MatrixRows rows;
  for (int row = 0; row < dimension; ++row) {
    rows.emplace_back(NumbersOf(map.linear[row], dimension)).push_back(map.offset[row]);
  }
  rows.emplace_back(dimension, 0.0).push_back(1);
  return rows;
}

TransformChain ToChain(const Steps& steps) {
  TransformChain chain;
  for (const auto& [matrix, field, order] : steps) {
    const auto owner = field != nullptr ? std::make_shared<View>(*field) : nullptr;
    chain = chain.Then(field == nullptr ? ToAffine(matrix.value())
                       : order == 0     ? TransformChain::Displacement(field->image(), owner)
                                        : TransformChain::BSpline(field->image(), order, owner));
  }
  return chain;
}

nb::list StepsOf(const TransformChain& chain, int dimension) {
  nb::list steps;
  for (const TransformStep& step : chain.steps()) {
    if (step.kind == TransformStep::Kind::Linear) {
      steps.append(nb::make_tuple(RowsOf(step.affine, dimension), nb::none(), nb::none(), 0));
    } else {
      const int order = step.kind == TransformStep::Kind::Displacement ? 0 : step.splineOrder;
      steps.append(nb::make_tuple(nb::none(), VectorsOf(step), FieldsOf(step.field.geometry), order));
    }
  }
  return steps;
}

void BindTransforms(nb::module_& module) {
  module.attr("FIELD_HEADER_BYTES") = formats::kFieldHeaderBytes;
  module.def("check_transform_file", formats::CheckTransformFile);
  module.def("refuse_unread_transform", formats::RefuseUnreadTransform);
  module.def("require_transform_name", formats::RequireTransformName);
  module.def("field_kind", KindOfField);
  module.def("require_field_shape", formats::RequireFieldShape);
  module.def("as_displacements", AsDisplacements);
  module.def("grid_of_field", [](const GridFields& grid) { return FieldsOf(formats::GridOfField(ToGeometry(grid))); });
  module.def("invert", InvertSteps);
  module.def("move_points", MovePoints);
  module.def("map_displacements", MapOver<MapDisplacements>);
  module.def("map_jacobian", MapOver<MapJacobian>);
}

}  // namespace cudafilters::python
