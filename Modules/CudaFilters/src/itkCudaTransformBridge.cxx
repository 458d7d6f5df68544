#include "itkCudaTransformBridge.h"

#include "itkBSplineDeformableTransform.h"
#include "itkBSplineTransform.h"
#include "itkCompositeTransform.h"
#include "itkCudaFiltersBridge.h"
#include "itkDisplacementFieldTransform.h"
#include "itkScaleTransform.h"
#include "itkVectorLinearInterpolateImageFunction.h"

namespace itk::CudaFiltersBridge {
namespace {

using cudafilters::Concat;
using cudafilters::TransformChain;

// Takes a transform apart into the steps of a chain, in the order in which they act. It makes none of them until asked.
template <typename TReal, unsigned int VDimension>
class ChainRecipe {
 public:
  using TransformType = Transform<TReal, VDimension, VDimension>;

  explicit ChainRecipe(const TransformType& transform) { this->Add(transform); }

  const std::string& Lack() const { return m_Lack; }

  TransformChain Make(const std::string& subject) const {
    if (!m_Lack.empty()) {
      throw cudafilters::InputError(
          Concat(subject, " cannot be applied because ", m_Lack, "; convert it to a displacement field."));
    }
    TransformChain chain;
    for (const auto& make : m_Steps) {
      chain = chain.Then(make());
    }
    return chain;
  }

 private:
  using FieldTransform = DisplacementFieldTransform<TReal, VDimension>;
  using LegacyBSpline = BSplineDeformableTransform<TReal, VDimension, 3>;

  void Add(const TransformType& transform) {
    if (const auto* composite = dynamic_cast<const CompositeTransform<TReal, VDimension>*>(&transform)) {
      for (SizeValueType part = composite->GetNumberOfTransforms(); part > 0; --part) {
        this->Add(*composite->GetNthTransformConstPointer(part - 1));
      }
    } else if (IsAffine(transform)) {
      m_Steps.emplace_back([&transform] { return Linear(transform); });
    } else if (const auto* field = dynamic_cast<const FieldTransform*>(&transform)) {
      this->AddField(*field);
    } else if (const auto* legacy = dynamic_cast<const LegacyBSpline*>(&transform)) {
      this->AddLegacyBSpline(*legacy);
    } else if (!this->AddBSpline<3>(transform) && !this->AddBSpline<2>(transform) && !this->AddBSpline<1>(transform)) {
      m_Lack = Concat("CudaFilters has no ", transform.GetNameOfClass(), " of this kind");
    }
  }

  static TransformChain Linear(const TransformType& transform) {
    const auto* scale = dynamic_cast<const ScaleTransform<TReal, VDimension>*>(&transform);
    if (scale == nullptr) {
      return ToAffine(transform, "The transform");
    }
    // It subtracts its centre first, which rounds differently from a matrix and an offset.
    cudafilters::Affine toCentre;
    cudafilters::Affine scaleBack;
    for (unsigned int axis = 0; axis < VDimension; ++axis) {
      toCentre.offset[axis] = -scale->GetCenter()[axis];
      scaleBack.linear[axis][axis] = scale->GetScale()[axis];
      scaleBack.offset[axis] = scale->GetCenter()[axis];
    }
    return TransformChain(toCentre).Then(scaleBack);
  }

  void AddField(const FieldTransform& transform) {
    using Field = typename FieldTransform::DisplacementFieldType;
    const typename Field::ConstPointer field = transform.GetDisplacementField();
    const auto* interpolator = transform.GetInterpolator();
    if (field == nullptr || field->GetBufferPointer() == nullptr) {
      m_Lack = Concat("the ", transform.GetNameOfClass(), " has no field");
    } else if (interpolator == nullptr ||
               typeid(*interpolator) != typeid(VectorLinearInterpolateImageFunction<Field, TReal>)) {
      m_Lack = "the displacement field is not interpolated linearly";
    } else {
      m_Steps.emplace_back([field] {
        return TransformChain::Displacement(ViewOf(*field), std::make_shared<typename Field::ConstPointer>(field));
      });
    }
  }

  template <unsigned int VOrder>
  bool AddBSpline(const TransformType& transform) {
    const auto* spline = dynamic_cast<const BSplineTransform<TReal, VDimension, VOrder>*>(&transform);
    if (spline != nullptr && this->HasCoefficients(*spline)) {
      m_Steps.emplace_back([spline] {
        const auto [view, owner] = Interleaved(spline->GetCoefficientImages());
        return TransformChain::BSpline(view, VOrder, owner);
      });
    }
    return spline != nullptr;
  }

  void AddLegacyBSpline(const LegacyBSpline& spline) {
    const TransformType* bulk = spline.GetBulkTransform();
    if (bulk != nullptr && !IsAffine(*bulk)) {
      m_Lack = "the bulk transform of the BSplineDeformableTransform is not linear";
    } else if (this->HasCoefficients(spline)) {
      m_Steps.emplace_back([&spline, bulk] {
        const auto [view, owner] = Interleaved(spline.GetCoefficientImages());
        return TransformChain::LegacyBSpline(view, bulk != nullptr ? Linear(*bulk).ToAffine() : cudafilters::Affine{},
                                             owner);
      });
    }
  }

  template <typename TSpline>
  bool HasCoefficients(const TSpline& spline) {
    const bool has = spline.GetCoefficientImages()[0]->GetBufferPointer() != nullptr;
    if (!has) {
      m_Lack = Concat("the ", spline.GetNameOfClass(), " has no coefficients");
    }
    return has;
  }

  template <typename TImages>
  static std::pair<cudafilters::ImageView, std::shared_ptr<const void>> Interleaved(const TImages& images) {
    const cudafilters::Geometry grid = GeometryOf(*images[0]);
    const auto vectors = std::make_shared<std::vector<double>>(grid.Voxels() * VDimension);
    for (std::size_t at = 0; at < vectors->size(); ++at) {
      (*vectors)[at] = images[at % VDimension]->GetBufferPointer()[at / VDimension];
    }
    const cudafilters::Pixels pixels{vectors->data(), cudafilters::PixelType::Float64,
                                     cudafilters::DenseStrides(grid.size, VDimension), VDimension};
    return {{pixels, grid}, vectors};
  }

  std::vector<std::function<TransformChain()>> m_Steps;
  std::string m_Lack;
};

}  // namespace

std::string WhyNoChain(const Transform<double, 2, 2>& transform) {
  return ChainRecipe<double, 2>(transform).Lack();
}

TransformChain ToChain(const Transform<double, 2, 2>& transform, const std::string& subject) {
  return ChainRecipe<double, 2>(transform).Make(subject);
}

std::string WhyNoChain(const Transform<double, 3, 3>& transform) {
  return ChainRecipe<double, 3>(transform).Lack();
}

TransformChain ToChain(const Transform<double, 3, 3>& transform, const std::string& subject) {
  return ChainRecipe<double, 3>(transform).Make(subject);
}

std::string WhyNoChain(const Transform<float, 2, 2>& transform) {
  return ChainRecipe<float, 2>(transform).Lack();
}

TransformChain ToChain(const Transform<float, 2, 2>& transform, const std::string& subject) {
  return ChainRecipe<float, 2>(transform).Make(subject);
}

std::string WhyNoChain(const Transform<float, 3, 3>& transform) {
  return ChainRecipe<float, 3>(transform).Lack();
}

TransformChain ToChain(const Transform<float, 3, 3>& transform, const std::string& subject) {
  return ChainRecipe<float, 3>(transform).Make(subject);
}

}  // namespace itk::CudaFiltersBridge
