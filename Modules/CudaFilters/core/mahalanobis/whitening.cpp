#include "core/mahalanobis/whitening.h"

#include "core/base/launch.h"
#include "core/image/resident_image.h"

namespace cudafilters::mahalanobis {
namespace {

// The least share of a dimension's variance that the dimensions before it must leave unexplained. Being a share, it
// does not depend on units.
constexpr double kLeastFreeShare = 1e-11;
constexpr double kMostAsymmetry = 1e-6;

std::string SubjectOf(const Distribution& distribution) {
  return distribution.name.empty() ? "The covariance" : "The covariance of '" + distribution.name + "'";
}

void RequireSymmetric(const Distribution& distribution, std::size_t size) {
  const std::vector<double>& c = distribution.covariance;
  std::vector<double> deviations(size);
  for (std::size_t row = 0; row < size; ++row) {
    deviations[row] = std::sqrt(std::abs(c[row * size + row]));
    for (std::size_t column = 0; column <= row; ++column) {
      const double lower = c[row * size + column];
      const double upper = c[column * size + row];
      const double scale = deviations[row] * deviations[column];
      if (!std::isfinite(lower + upper) || std::abs(lower - upper) > kMostAsymmetry * scale) {
        throw InputError(Concat(SubjectOf(distribution), " is not finite and symmetric at row ", row + 1, ", column ",
                                column + 1, "; correct that entry."));
      }
    }
  }
}

[[noreturn]] void RefuseSingular(const Distribution& distribution, int size, int pivot) {
  const std::string subject = SubjectOf(distribution);
  if (distribution.count == 0) {
    throw InputError(Concat(subject, " is singular or not positive definite at row ", pivot + 1,
                            "; give one with a positive variance in every direction, or regularize it."));
  }
  if (distribution.count <= size) {
    throw InputError(Concat(subject, " is singular, because ", distribution.count, " samples are too few for ", size,
                            " dimensions; give at least ", size + 1, ", or regularize it."));
  }
  const bool constant = distribution.covariance[static_cast<std::size_t>(pivot) * (size + 1)] == 0;
  throw InputError(
      Concat(subject, " is singular, because dimension ", pivot + 1,
             constant ? " is constant" : " follows from those before it, as in collinear or coplanar points",
             "; leave that dimension out, or regularize the covariance."));
}

}  // namespace

void RequireSamples(const ImageView& samples, const std::string& role) {
  if (samples.geometry.Voxels() == 0) {
    throw InputError(Describe(role, samples) + " is empty; give at least one sample.");
  }
  Validate(samples.geometry, Describe(role, samples));
  if (const int dimension = samples.pixels.components; dimension < 1 || dimension > kMostSampleDimensions) {
    throw InputError(Concat(Describe(role, samples), " has ", dimension, " dimensions; give from 1 to ",
                            kMostSampleDimensions, "."));
  }
}

JobCost Needing([[maybe_unused]] Algebra algebra, const ImageView& samples, JobCost cost) {
  if (samples.pixels.components > kFewDimensions) {
    if constexpr (kBuiltWithCuda) {
      cost.cudaLack = algebra == Algebra::Products ? LackOfCublas : LackOfCublasOrCusolver;
    }
  }
  return cost;
}

void ForEachSlab(const Executor& executor, const ImageView& samples, std::size_t extraBytes, const Stage& stage,
                 const std::function<void(const Index3&, const Index3&)>& visit) {
  const std::int64_t mostValues = executor.backend() == Backend::Cuda ? 1 << 29 : 1 << 24;
  const int dimension = samples.pixels.components;
  const std::size_t bytes =
      extraBytes + (samples.location == Location::Host ? dimension * SizeOf(samples.pixels.type) : 0);
  const Index3 whole = samples.geometry.size;
  Index3 slab = whole;
  // As much again is left for a block.
  while (Product(slab) > kRun &&
         (Product(slab) * dimension > mostValues || !Fits(executor, 2 * Product(slab) * bytes))) {
    std::int64_t& slowest = slab[2] > 1 ? slab[2] : slab[1] > 1 ? slab[1] : slab[0];
    slowest = DivideUp(slowest, 2);
  }
  const Index3 slabs{DivideUp(whole[0], slab[0]), DivideUp(whole[1], slab[1]), DivideUp(whole[2], slab[2])};
  for (std::int64_t i = 0; i < Product(slabs); ++i) {
    const double done = static_cast<double>(i) / static_cast<double>(Product(slabs));
    executor.Progress(stage.from + done * (stage.to - stage.from), stage.name);
    Index3 first = IndexAt(i, slabs);
    Index3 size;
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] *= slab[axis];
      size[axis] = std::min(slab[axis], whole[axis] - first[axis]);
    }
    visit(first, size);
  }
}

std::int64_t BlockLength(const Executor& executor, std::int64_t count, int stride) {
  const std::int64_t mostValues = executor.backend() == Backend::Cuda ? 1 << 25 : 1 << 18;
  std::int64_t runs = std::min(DivideUp(count, kRun), DivideUp(mostValues, kRun * stride));
  while (runs > 1 && !Fits(executor, 4 * runs * kRun * stride * sizeof(double))) {
    runs /= 2;
  }
  return runs * kRun;
}

Whitening::Whitening(const Executor& executor, const Distribution& distribution, const std::vector<double>& centre,
                     const ImageView& samples, const std::string& role)
    : executor_(executor), dimension_(samples.pixels.components), stride_(dimension_) {
  const auto size = static_cast<std::size_t>(dimension_);
  if (centre.size() != size || distribution.covariance.size() != size * size) {
    throw InputError(Concat(Describe(role, samples), " has ", size, " dimensions, but ",
                            distribution.name.empty() ? "the distribution" : "'" + distribution.name + "'", " has ",
                            centre.size(), " means and ", distribution.covariance.size(),
                            " covariances; give both the same dimensions."));
  }
  if (!std::all_of(centre.begin(), centre.end(), [](double value) { return std::isfinite(value); })) {
    throw InputError("The mean is NaN or infinite; give finite values.");
  }
  RequireSymmetric(distribution, size);
  const auto factorize = [&](const auto& on) {
    centre_ = Buffer<double>(on, size);
    centre_.CopyFrom(centre.data());
    factor_ = Buffer<double>(on, size * size);
    factor_.CopyFrom(distribution.covariance.data());
    const int positive = Factorize(on, factor_.data(), dimension_);
    Buffer<double> diagonal(on, size);
    ForEach(on, dimension_, CopyDiagonal{factor_.data(), dimension_, diagonal.data()});
    const std::vector<double> pivots = diagonal.ToVector();
    for (int k = 0; k < dimension_; ++k) {
      if (k == positive || !(pivots[k] * pivots[k] > kLeastFreeShare * distribution.covariance[k * (size + 1)])) {
        RefuseSingular(distribution, dimension_, k);
      }
    }
    if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
      InvertLower(on, factor_.data(), dimension_);
    }
  };
  const bool few = dimension_ <= kFewDimensions;
  few ? factorize(executor.host()) : executor.Dispatch(factorize);
  if (few) {
    WithFew(dimension_, [&](int padded) { stride_ = padded; });
  }
}

template <int kSize>
FewWhitening<kSize> Whitening::Few() const {
  FewWhitening<kSize> few;
  for (int row = 0; row < std::min(dimension_, kSize); ++row) {
    few.centre[row] = centre_.data()[row];
    for (int column = 0; column <= row; ++column) {
      const double entry = factor_.data()[column * dimension_ + row];
      few.factor[row][column] = column == row ? 1 / entry : entry;
    }
  }
  return few;
}

bool Whitening::TryMultiply(const SampleList& samples, double* block, const VoxelList<void>& distances) const {
  executor_.Dispatch([&](const auto& on) {
    if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
      Whiten(on, {samples, centre_.data(), factor_.data(), block, distances});
    }
  });
  return executor_.backend() == Backend::Cuda;
}

void Whitening::Solve(const SampleList& samples, std::int64_t first, std::int64_t count, double* block) const {
  executor_.ThrowIfCancelled();
  ForEachColumn(executor_.host(), count, FillBlock{samples, centre_.data(), first, block, stride_, false});
  SolveLower(executor_.host(), factor_.data(), dimension_, block, count);
}

void Whitening::StoreDistances(const SampleList& samples, const VoxelList<void>& distances) const {
  if (dimension_ <= kFewDimensions) {
    return WithFew(dimension_, [&](auto size) {
      ForEachVoxel(executor_, FlatGrid(samples.count), StoreFewDistances<size>{samples, Few<size>(), distances});
    });
  }
  if (TryMultiply(samples, nullptr, distances)) {
    return;
  }
  const std::int64_t length = BlockLength(executor_, samples.count, stride_);
  Buffer<double> block(executor_, length * stride_);
  for (std::int64_t first = 0; first < samples.count; first += length) {
    const std::int64_t count = std::min(length, samples.count - first);
    Solve(samples, first, count, block.data());
    ForEachColumn(executor_.host(), count, StoreLengths{block.data(), dimension_, first, distances});
  }
}

Buffer<double> Whitening::Apply(const ImageView& samples, const std::string& role) const {
  const ResidentImage resident(executor_, samples, role);
  const SampleList list{{resident.pixels(), samples.geometry.size}};
  Buffer<double> block(executor_, list.count * stride_);
  if (dimension_ <= kFewDimensions) {
    WithFew(dimension_, [&](auto size) {
      ForEach(executor_, list.count, StoreFewWhitened<size>{list, Few<size>(), block.data()});
    });
    return block;
  }
  if (TryMultiply(list, block.data(), {})) {
    return block;
  }
  const std::int64_t length = BlockLength(executor_, list.count, stride_);
  for (std::int64_t first = 0; first < list.count; first += length) {
    Solve(list, first, std::min(length, list.count - first), block.data() + first * stride_);
  }
  return block;
}

}  // namespace cudafilters::mahalanobis
