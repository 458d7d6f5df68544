#include "core/itk_v4/fields.h"

#include "core/base/launch.h"

namespace cudafilters {
namespace metrics {
namespace {

template <class Data>
void CheckField(const BasicImageView<Data>& field, const Geometry& grid, PixelType type) {
  if (field.pixels.data == nullptr || field.location != Location::Host || field.pixels.type != type ||
      field.pixels.components != grid.dimension || !IsSameSynGrid(field.geometry, grid) ||
      field.pixels.strides != DenseStrides(grid.size, grid.dimension)) {
    throw InputError(Concat(Describe("A field", field), " does not suit SyN; give dense fields in host memory, of one ",
                            "grid and one type, with ", grid.dimension, " components."));
  }
}

}  // namespace

SynField::SynField(const Executor& executor, const Geometry& grid, PixelType type) : grid_(grid), type_(type) {
  Validate(grid, "SyN's field");
  if ((type != PixelType::Float32 && type != PixelType::Float64) || grid.Voxels() > kMostMetricVoxels) {
    throw InputError(
        Concat("A field does not suit SyN; give one of float or double, with at most ", kMostMetricVoxels, " voxels."));
  }
  store_ = Buffer<std::byte>(executor, grid.Voxels() * grid.dimension * SizeOf(type));
  vectors_ = {store_.data(), type == PixelType::Float32, grid.dimension};
}

SynField::SynField(const Executor& executor, const ImageView& source)
    : SynField(executor, source.geometry, source.pixels.type) {
  CopyFrom(source);
}

void SynField::CopyFrom(const ImageView& source) {
  CheckField(source, grid_, type_);
  store_.CopyFrom(static_cast<const std::byte*>(source.pixels.data));
}

void SynField::CopyTo(const MutableImageView& output) const {
  CheckField(output, grid_, type_);
  AdviseHugePages(output.pixels.data, store_.bytes());
  store_.CopyTo(static_cast<std::byte*>(output.pixels.data));
}

double Smooth(const Executor& executor, SynField& field, const SynSmoothing& settings, const Vec3& axisWeights,
              std::array<SynField, 2>& scratch) {
  std::vector<double> halves;
  for (const std::vector<double>& kernel : settings.kernels) {
    if (kernel.size() % 2 == 0) {
      throw InputError("A kernel of SyN's smoothing has no centre; give it an odd number of weights.");
    }
    halves.insert(halves.end(), kernel.begin() + static_cast<std::ptrdiff_t>(kernel.size() / 2), kernel.end());
  }
  const Buffer<double> weights(executor, halves);
  const Index3& size = field.grid().size;
  const double* first = weights.data();
  const auto pass = [&](int axis, const SynField& in, const SynField& out) {
    const auto radius = static_cast<int>(settings.kernels[axis].size() / 2);
    return SmoothVectors{size, axis, std::exchange(first, first + radius + 1), radius, in.vectors(), out.vectors()};
  };
  ForEachVoxel(executor, size, pass(0, field, scratch[0]));
  ForEachVoxel(executor, size, pass(1, scratch[0], scratch[1]));
  const FinishSmoothing finish{FieldGrid(field.grid()), pass(2, scratch[1], field), settings.smoothedShare,
                               settings.zeroFaces, axisWeights};
  return ReduceVoxels(executor, size, finish).largest;
}

double Mix(const Executor& executor, SynField& own, double ownShare, const SynField& other, double otherShare) {
  const Index3& size = own.grid().size;
  return std::sqrt(
      ReduceVoxels(executor, size, MixVectors{size, own.vectors(), ownShare, other.vectors(), otherShare}).sum);
}

void Invert(const Executor& executor, const SynField& field, SynField& inverse, SynField& scratch) {
  constexpr int kMostSteps = 20;
  const FieldGrid grid(field.grid());
  for (int step = 0; step < kMostSteps; ++step) {
    const Lengths errors =
        ReduceVoxels(executor, grid.size, FindResiduals{grid, field.vectors(), inverse.vectors(), scratch.vectors()});
    const double rate = step == 0 ? 0.75 : 0.5;
    ForEachVoxel(executor, grid.size,
                 ImproveInverse{grid, inverse.vectors(), scratch.vectors(), rate, rate * errors.largest});
    if (errors.largest <= 0.1 || errors.sum / static_cast<double>(Product(grid.size)) <= 0.001) {
      break;
    }
  }
}

}  // namespace metrics

bool IsSameSynGrid(const Geometry& a, const Geometry& b) {
  const Affine across = a.PhysicalToIndex() * b.IndexToPhysical();
  const Mat3 skew = a.direction * Diagonal(a.spacing) - b.direction * Diagonal(b.spacing);
  return a.size == b.size && a.start == b.start && Norm(across.offset) <= 1e-6 &&
         Norm(skew[0]) + Norm(skew[1]) + Norm(skew[2]) <= 1e-6 * a.spacing[0];
}

void SmoothSynField(const ImageView& field, const MutableImageView& output, const SynSmoothing& settings,
                    std::optional<double> longest, const Context& context) {
  const Executor executor(context);
  metrics::SynField smoothed(executor, field);
  std::array<metrics::SynField, 2> scratch{
      {{executor, field.geometry, field.pixels.type}, {executor, field.geometry, field.pixels.type}}};
  const double length = metrics::Smooth(executor, smoothed, settings, {{1, 1, 1}}, scratch);
  if (longest && length > 0) {
    metrics::Mix(executor, smoothed, *longest / length, smoothed, 0);
  }
  smoothed.CopyTo(output);
}

void InvertSynField(const ImageView& field, const std::optional<ImageView>& estimate, const MutableImageView& output,
                    const Context& context) {
  const Executor executor(context);
  const metrics::SynField forward(executor, field);
  metrics::SynField inverse(executor, field.geometry, field.pixels.type);
  metrics::SynField scratch(executor, field.geometry, field.pixels.type);
  estimate ? inverse.CopyFrom(*estimate) : inverse.Zero();
  metrics::Invert(executor, forward, inverse, scratch);
  inverse.CopyTo(output);
}

}  // namespace cudafilters
