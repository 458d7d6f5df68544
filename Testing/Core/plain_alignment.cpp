#include "Testing/Core/plain_alignment.h"

namespace cudafilters {
namespace {

using Values = std::vector<double>;
using Table = std::vector<Values>;

// capacity / (Σ table · factors + slack), for each row or each column.
Values Normalisers(const Table& table, bool ofRows, const Values& factors, double capacity, double slack) {
  Values sums(ofRows ? table.size() : table[0].size(), slack);
  for (std::size_t i = 0; i < table.size(); ++i) {
    for (std::size_t j = 0; j < table[i].size(); ++j) {
      sums[ofRows ? i : j] += table[i][j] * (factors.empty() ? 1 : factors[ofRows ? j : i]);
    }
  }
  for (double& sum : sums) {
    sum = capacity / sum;
  }
  return sums;
}

// Three shifts and then three turns and a scale, or nine matrix entries.
Affine MapOf(const Values& p, TransformModel model, int dimension) {
  const Vec3 shift{{p[0], p[1], p[2]}};
  if (model == TransformModel::Affine) {
    return {Mat3{} + Mat3{{Vec3{{p[3], p[4], p[5]}}, Vec3{{p[6], p[7], p[8]}}, Vec3{{p[9], p[10], p[11]}}}}, shift};
  }
  const double scale = model == TransformModel::Similarity ? 1 + p[6] : 1;
  return {Diagonal({{scale, scale, dimension == 3 ? scale : 1}}) * Rotation({{1, 0, 0}}, p[3]) *
              Rotation({{0, 1, 0}}, p[4]) * Rotation({{0, 0, 1}}, p[5]),
          shift};
}

// Gauss-Jordan elimination of an augmented matrix. Parameters that have no effect come out as 0.
Values Solved(Table rows) {
  Values solution;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    rows[k][k] += 1e-9;
    for (std::size_t other = 0; other < rows.size(); ++other) {
      const double factor = other == k ? 0 : rows[other][k] / rows[k][k];
      for (std::size_t column = 0; column < rows[k].size(); ++column) {
        rows[other][column] -= factor * rows[k][column];
      }
    }
  }
  for (std::size_t k = 0; k < rows.size(); ++k) {
    solution.push_back(rows[k].back() / rows[k][k]);
  }
  return solution;
}

}  // namespace

void PlainAlignment::Iterate(double scale, double probeDensity, double targetDensity) {
  Table kernel(probe.size(), Values(target.size()));
  std::vector<std::vector<Mat3>> precisions(probe.size());
  for (std::size_t i = 0; i < probe.size(); ++i) {
    for (std::size_t j = 0; j < target.size(); ++j) {
      Mat3 covariance = scale * scale * Mat3{};
      if (!probeCovariances.empty()) {
        covariance = covariance + pose.linear * probeCovariances[i] * Transposed(pose.linear) + targetCovariances[j];
      }
      precisions[i].push_back(Inverse(covariance));
      const Vec3 r = target[j] - pose(probe[i]);
      kernel[i][j] = std::exp(-0.5 * Dot(r, precisions[i][j] * r));
    }
  }

  const double slack = std::exp(-4.5);
  const double ratio = probeDensity / targetDensity;
  Values columnFactors;
  if (method == AlignmentMethod::Softassign) {
    if (rowFactors.empty()) {
      rowFactors = Normalisers(kernel, true, {}, 1, std::sqrt(slack) * targetDensity);
    }
    for (int sweep = 0; sweep < 2; ++sweep) {
      const double capacity = std::max(ratio, 1.0);
      columnFactors = Normalisers(kernel, false, rowFactors, capacity, std::sqrt(slack) * capacity);
      rowFactors = Normalisers(kernel, true, columnFactors, 1, std::sqrt(slack) * targetDensity);
    }
  } else {
    rowFactors = Normalisers(kernel, true, {}, 1, slack * targetDensity);
    columnFactors = Normalisers(kernel, false, {}, twoWay ? ratio : 0, slack * probeDensity);
  }

  // Gauss-Newton on Σ weight · rᵀ P r, with derivatives by central differences.
  for (int round = 0; round < 12; ++round) {
    Table normal(12, Values(13));
    std::vector<std::pair<Affine, Affine>> nudged;
    for (int k = 0; k < 12; ++k) {
      Values nudge(12);
      nudge[k] = 1e-5;
      const Affine up = MapOf(nudge, model, dimension) * pose;
      nudge[k] = -1e-5;
      nudged.emplace_back(up, MapOf(nudge, model, dimension) * pose);
    }
    for (std::size_t i = 0; i < probe.size(); ++i) {
      Mat3 curvature = Diagonal({});
      Vec3 pull;
      for (std::size_t j = 0; j < target.size(); ++j) {
        const double weight = kernel[i][j] * (method == AlignmentMethod::Softassign ? rowFactors[i] * columnFactors[j]
                                                                                    : rowFactors[i] + columnFactors[j]);
        curvature = curvature + weight * precisions[i][j];
        pull = pull + weight * (precisions[i][j] * (target[j] - pose(probe[i])));
      }
      const auto slope = [&](int k) { return 0.5e5 * (nudged[k].first(probe[i]) - nudged[k].second(probe[i])); };
      for (int k = 0; k < 12; ++k) {
        for (int l = 0; l < 12; ++l) {
          normal[k][l] += Dot(slope(k), curvature * slope(l));
        }
        normal[k][12] += Dot(slope(k), pull);
      }
    }
    pose = MapOf(Solved(normal), model, dimension) * pose;
  }
}

}  // namespace cudafilters
