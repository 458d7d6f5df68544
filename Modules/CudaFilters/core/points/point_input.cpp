#include "core/points/point_input.h"

#include <cstring>

#include "core/base/eigenvalues.h"
#include "core/base/quasi_random.h"
#include "core/memory/launchers.h"

namespace cudafilters::matching {
namespace {

void CheckView(const Executor& executor, const PointSetView& view, const std::string& subject) {
  if (view.dimension != 2 && view.dimension != 3) {
    throw InputError(Concat(subject, " has ", view.dimension, " coordinates to a point; give it 2 or 3."));
  }
  if (view.count <= 0) {
    throw InputError(subject + " is empty; give it at least one point.");
  }
  if (view.count > kMostPoints) {
    throw InputError(Concat(subject, " has ", view.count, " points; thin it to at most ", kMostPoints, "."));
  }
  if (view.data == nullptr) {
    throw InputError(subject + " has no buffer of coordinates; allocate it first.");
  }
  if (view.stride != 0 && view.stride < view.dimension) {
    throw InputError(Concat(subject, " has a stride of ", view.stride, ", so its points overlap; give at least ",
                            view.dimension, "."));
  }
  if (view.location == Location::Device && executor.backend() == Backend::Host) {
    throw InputError(subject + " is in GPU memory, which the host back end cannot reach; choose the cuda back end.");
  }
  if (view.covariances.size() > 1 && static_cast<std::int64_t>(view.covariances.size()) != view.count) {
    throw InputError(Concat(subject, " has ", view.count, " points but ", view.covariances.size(),
                            " covariances; give one for all points, or one for each."));
  }
}

// Completes "The covariance ...", or is null for a usable one.
const char* FaultOf(const Mat3& covariance, int dimension) {
  const Mat3 skew = covariance - Transposed(covariance);
  const double asymmetry = Norm(skew[0]) + Norm(skew[1]) + Norm(skew[2]);
  if (!std::isfinite(asymmetry)) {
    return "is not finite; replace its NaN and infinite entries.";
  }
  if (asymmetry > 1e-4 * std::abs(Trace(covariance))) {
    return "is not symmetric; check the order of its entries.";
  }
  const Vec3 variances = Eigenvalues(0.5 * (covariance + Transposed(covariance)), dimension);
  if (variances[0] < -1e-12 * variances[2]) {
    return "has a negative variance in some direction; give a positive definite matrix.";
  }
  return variances[0] > 1e-12 * variances[2] ? nullptr : "is singular; add a small variance to its diagonal.";
}

}  // namespace

PointInput::PointInput(const Executor& executor, const PointSetView& view, const std::string& role)
    : dimension(view.dimension), subject(view.name.empty() ? role : role + " '" + view.name + "'") {
  CheckView(executor, view, subject);
  const std::int64_t stride = view.stride == 0 ? dimension : view.stride;
  const void* data = view.data;
  std::vector<std::byte> downloaded;
  if (view.location == Location::Device) {
    downloaded.resize(((view.count - 1) * stride + dimension) * SizeOf(view.type));
    executor.Dispatch([&](const auto& on) { CopyOut(on, downloaded.data(), view.data, downloaded.size()); });
    data = downloaded.data();
  }
  const Pixels coordinates{data, view.type, {1, stride, 0}};
  points.reserve(view.count);
  for (std::int64_t i = 0; i < view.count; ++i) {
    Vec3 point;
    for (int axis = 0; axis < dimension; ++axis) {
      point[axis] = coordinates.Load({axis, i, 0}) + 0.0;  // Adding 0 turns -0 into 0.
    }
    if (!std::isfinite(Dot(point, point))) {
      throw InputError(Concat(subject, " has a NaN or infinite coordinate in point ", i + 1, " of ", view.count,
                              "; remove that point."));
    }
    points.push_back(point);
  }

  covariances = view.covariances;
  for (std::size_t i = 0; i < covariances.size(); ++i) {
    Mat3& covariance = covariances[i];
    if (dimension == 2) {
      covariance[0][2] = covariance[1][2] = 0;
      covariance[2] = {};
    }
    if (const char* fault = FaultOf(covariance, dimension)) {
      const std::string which = covariances.size() > 1 ? Concat(" for point ", i + 1) : "";
      throw InputError(Concat(subject, " has a covariance", which, " that ", fault));
    }
    covariance = 0.5 * (covariance + Transposed(covariance));
  }
}

void PointInput::RemoveDuplicates() {
  std::size_t slots = 2;
  while (slots < 2 * points.size()) {
    slots *= 2;
  }
  std::vector<int> table(slots, -1);
  int kept = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::array<std::uint64_t, 3> bits{};
    std::memcpy(bits.data(), points[i].entries.data(), sizeof bits);
    std::size_t slot = Hash(bits[0] ^ Hash(bits[1] ^ Hash(bits[2]))) & (slots - 1);
    while (table[slot] >= 0 && points[table[slot]].entries != points[i].entries) {
      slot = (slot + 1) & (slots - 1);
    }
    if (table[slot] < 0) {
      points[kept] = points[i];
      if (covariances.size() > 1) {
        covariances[kept] = covariances[i];
      }
      table[slot] = kept++;
    }
  }
  points.resize(kept);
  covariances.resize(std::min(covariances.size(), points.size()));
}

void PointInput::RequireSpan(int dimensions, const std::string& purpose) const {
  if (static_cast<int>(points.size()) <= dimensions) {
    throw InputError(Concat(subject, " has too few distinct points (", points.size(), "); ", purpose,
                            " needs at least ", dimensions + 1, "."));
  }
  // Only directions from the centre count, so that one distant outlier does not make the rest look like a line.
  const Bulk bulk = BulkOf(points);
  Mat3 scatter = Diagonal({});
  for (const Vec3& point : points) {
    const Vec3 offset = point - bulk.centre;
    const double squared = std::max(Dot(offset, offset), bulk.radius * bulk.radius);
    scatter = scatter + (squared > 0 ? 1 / squared : 0) * Outer(offset, offset);
  }
  const Vec3 spreads = Eigenvalues(scatter, dimension);
  for (int span = 0; span < dimensions; ++span) {
    if (!(spreads[dimension - 1 - span] > 1e-9 * spreads[2])) {
      const std::array faults{"all coincide", "are collinear", "are coplanar"};
      const std::array cures{"apart from each other", "off that line", "off that plane"};
      throw InputError(
          Concat(subject, " has points that ", faults[span], "; ", purpose, " needs points ", cures[span], "."));
    }
  }
}

Mat3 PointInput::CovarianceOf(std::size_t i) const {
  return covariances.empty() ? Diagonal({}) : covariances[covariances.size() > 1 ? i : 0];
}

Bulk BulkOf(const std::vector<Vec3>& points, const Affine& map) {
  constexpr std::size_t kSamples = 8192;
  std::vector<Vec3> samples;
  for (std::size_t i = 0; i < std::min(points.size(), kSamples); ++i) {
    samples.push_back(map(points[points.size() <= kSamples ? i : Hash(i) % points.size()]));
  }
  std::vector<double> values(samples.size());
  Bulk bulk;
  for (int axis = 0; axis < 3; ++axis) {
    std::transform(samples.begin(), samples.end(), values.begin(), [&](const Vec3& p) { return p[axis]; });
    bulk.centre[axis] = Quantile(values, 0.5);
  }
  const auto measure = [&] {
    std::transform(samples.begin(), samples.end(), values.begin(),
                   [&](const Vec3& p) { return Norm(p - bulk.centre); });
    bulk.radius = Quantile(values, 0.5);
    if (bulk.radius == 0) {
      bulk.radius = *std::max_element(values.begin(), values.end());
    }
  };
  // The mean of the points near the medians does not depend on the axes, as the medians do.
  measure();
  Vec3 sum;
  double count = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (values[i] <= 4 * bulk.radius) {
      sum = sum + (samples[i] - bulk.centre);
      count += 1;
    }
  }
  bulk.centre = bulk.centre + (1 / count) * sum;
  measure();
  return bulk;
}

}  // namespace cudafilters::matching
