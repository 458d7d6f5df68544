#include "core/resampling/transform_chain.h"

#include <algorithm>

#include "core/base/error.h"

namespace cudafilters {
namespace {

void ValidateField(const ImageView& field, const std::string& role) {
  const std::string subject = Describe(role, field);
  Validate(field.geometry, subject);
  if (field.pixels.data == nullptr) {
    throw InputError(subject + " has no pixel buffer; allocate it first.");
  }
  const bool real = field.pixels.type == PixelType::Float32 || field.pixels.type == PixelType::Float64;
  if (!real || field.pixels.components != field.geometry.dimension) {
    throw InputError(Concat(subject, " does not hold a vector in each voxel; give it ", field.geometry.dimension,
                            " components of float or double."));
  }
}

}  // namespace

TransformChain TransformChain::Displacement(const ImageView& field, std::shared_ptr<const void> owner) {
  ValidateField(field, "The displacement field");
  TransformChain chain;
  chain.steps_.push_back({TransformStep::Kind::Displacement, {}, field, 1, std::move(owner)});
  return chain;
}

TransformChain TransformChain::BSpline(const ImageView& coefficients, int order, std::shared_ptr<const void> owner) {
  ValidateField(coefficients, "The B-spline transform's grid");
  if (order < 1 || order > 3) {
    throw InputError(Concat("A B-spline transform cannot have order ", order, "; choose 1, 2 or 3."));
  }
  TransformChain chain;
  chain.steps_.push_back({TransformStep::Kind::BSpline, {}, coefficients, order, std::move(owner)});
  return chain;
}

TransformChain TransformChain::LegacyBSpline(const ImageView& coefficients, const Affine& bulk,
                                             std::shared_ptr<const void> owner) {
  TransformChain chain = BSpline(coefficients, 3, std::move(owner));
  chain.steps_[0].kind = TransformStep::Kind::LegacyBSpline;
  chain.steps_[0].affine = bulk;
  return chain;
}

TransformChain TransformChain::Then(const TransformChain& next) const {
  TransformChain chain = *this;
  chain.steps_.insert(chain.steps_.end(), next.steps_.begin(), next.steps_.end());
  return chain;
}

bool TransformChain::IsLinear() const {
  return std::all_of(steps_.begin(), steps_.end(),
                     [](const TransformStep& step) { return step.kind == TransformStep::Kind::Linear; });
}

Affine TransformChain::ToAffine() const {
  if (!IsLinear()) {
    throw InputError("The transform is not linear; give a rigid or an affine transform.");
  }
  Affine product;
  for (const TransformStep& step : steps_) {
    product = step.affine * product;
  }
  return product;
}

}  // namespace cudafilters
