#include "core/base/launch.h"
#include "core/image/backend_choice.h"
#include "core/image/resident_image.h"
#include "core/mahalanobis/whitening.h"

namespace cudafilters {
namespace mahalanobis {
namespace {

// The sums of products of the entries of (1, x - centre), or only the first `columns` columns of that matrix.
class Products {
 public:
  Products(const Executor& executor, const ImageView& samples, const std::optional<ImageView>& mask,
           const std::string& role, std::vector<double> centre, int columns, const Stage& stage)
      : executor_(executor),
        centre_(std::move(centre)),
        size_(samples.pixels.components + 1),
        columns_(columns),
        sums_(static_cast<std::size_t>(size_) * columns) {
    const std::size_t maskBytes = mask ? SizeOf(mask->pixels.type) : 0;
    ForEachSlab(executor, samples, maskBytes, stage, [&](const auto& first, auto& size) {
      const ResidentImage values(executor, Crop(samples, first, size), role);
      SampleList list{{values.pixels(), size}};
      std::optional<ResidentImage> inside;
      if (mask) {
        list.mask = {inside.emplace(executor, Crop(*mask, first, size), "The mask").pixels(), size};
      }
      size_ - 1 <= kFewDimensions ? AddFew(list) : AddMany(list);
    });
  }

  double operator()(int row, int column) const { return sums_[static_cast<std::size_t>(column) * size_ + row]; }

  std::vector<double> Mean() const {
    std::vector<double> mean = centre_;
    for (int k = 1; k < size_; ++k) {
      mean[k - 1] += sums_[k] / std::max(sums_[0], 1.0);
    }
    return mean;
  }

 private:
  void AddFew(const SampleList& list) {
    WithFew(size_ - 1, [&](auto padded) {
      SumFewProducts<padded> op{list, {}};
      std::copy(centre_.begin(), centre_.end(), op.centre.begin());
      const auto result = ReduceVoxels(executor_, FlatGrid(list.count), op);
      for (int column = 0; column < columns_; ++column) {
        for (int row = column; row < size_; ++row) {
          sums_[column * size_ + row] += result.lower[row * (row + 1) / 2 + column];
        }
      }
    });
  }

  void AddMany(const SampleList& list) {
    const int stride = size_ + size_ % 2;  // cuBLAS is faster on columns that start at multiples of 16 bytes.
    const std::int64_t length = BlockLength(executor_, list.count, stride);
    const Buffer<double> centre(executor_, centre_);
    Buffer<double> sums(executor_, sums_);
    Buffer<double> block(executor_, length * stride);
    for (std::int64_t first = 0; first < list.count; first += length) {
      executor_.ThrowIfCancelled();
      const std::int64_t count = std::min(length, DivideUp(list.count - first, kRun) * kRun);
      ForEachColumn(executor_, count, FillBlock{list, centre.data(), first, block.data(), stride, true});
      executor_.Dispatch([&](const auto& on) {
        AddProducts(on, {block.data(), count, size_, stride}, columns_, sums.data());
      });
    }
    sums.CopyTo(sums_.data());
  }

  const Executor& executor_;
  std::vector<double> centre_;
  int size_;
  int columns_;
  std::vector<double> sums_;
};

std::vector<double> MaskedMean(const Executor& executor, const ImageView& samples, const std::optional<ImageView>& mask,
                               const std::string& role, const Stage& stage) {
  return Products(executor, samples, mask, role, std::vector<double>(samples.pixels.components), 1, stage).Mean();
}

}  // namespace

std::vector<double> MeanOf(const Executor& executor, const ImageView& samples, const std::string& role) {
  return MaskedMean(executor, samples, std::nullopt, role, {"mean", 0, 0});
}

}  // namespace mahalanobis

// The second pass is about the first one's mean, so samples far from the origin lose no digits.
Distribution EstimateDistribution(const ImageView& samples, const std::optional<ImageView>& mask,
                                  const Context& context) {
  const std::string role = "The reference";
  mahalanobis::RequireSamples(samples, role);
  if (mask && (mask->geometry.size != samples.geometry.size || mask->pixels.components != 1)) {
    throw InputError(Describe("The mask", *mask) + " does not have one value for each sample; give one of their size.");
  }
  const double work = 1e-9 * ValuesIn(samples) * (10 + samples.pixels.components / 4.0);
  const JobCost cost = Needing(mahalanobis::Algebra::Products, samples, JobCost{work, 5e-4}.With(samples).With(mask));
  const Executor executor(Settle(context, cost));
  const int size = samples.pixels.components;
  const mahalanobis::Products sums(executor, samples, mask, role,
                                   mahalanobis::MaskedMean(executor, samples, mask, role, {"mean", 0, 0.5}), size + 1,
                                   {"covariance", 0.5, 1});
  const double count = sums(0, 0);
  if (count < 2) {
    throw InputError(Concat(Describe(role, samples), " has ", count, count == 1 ? " finite sample" : " finite samples",
                            mask ? " inside the mask" : "", ", too few for a covariance; give at least ", size + 1,
                            "."));
  }
  const auto stride = static_cast<std::size_t>(size);
  Distribution distribution{sums.Mean(), std::vector<double>(stride * stride), std::llround(count), samples.name};
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column <= row; ++column) {
      const double raw = sums(row + 1, column + 1);
      const double centred = raw - sums(row + 1, 0) * sums(column + 1, 0) / count;
      // In a constant dimension the two terms differ only by rounding.
      constexpr double kRounding = 1e-9;
      distribution.covariance[row * stride + column] = distribution.covariance[column * stride + row] =
          std::abs(centred) < kRounding * std::abs(raw) ? 0 : centred / (count - 1);
    }
  }
  return distribution;
}

Distribution Regularized(Distribution distribution, double share) {
  if (!(share >= 0) || !std::isfinite(share)) {
    throw InputError(Concat("The regularization cannot be ", share, "; give 0 or a small share such as 1e-6."));
  }
  std::vector<double>& covariance = distribution.covariance;
  const auto size = static_cast<std::size_t>(std::sqrt(covariance.size()));
  double trace = 0;
  for (std::size_t k = 0; k < size; ++k) {
    trace += covariance[k * (size + 1)];
  }
  for (std::size_t k = 0; k < size; ++k) {
    covariance[k * (size + 1)] += share * trace / static_cast<double>(size);
  }
  return distribution;
}

}  // namespace cudafilters
