#include "core/points/moments.h"

#include "core/base/affine_entries.h"
#include "core/base/cholesky.h"

namespace cudafilters::matching {
namespace {

using Square = std::array<AffineEntries, 12>;

AffineEntries Times(const Square& matrix, const AffineEntries& vector) {
  AffineEntries product{};
  for (int i = 0; i < 12; ++i) {
    product[i] = Dot(matrix[i], vector);
  }
  return product;
}

// The velocity fields that span a model.
std::vector<Affine> Generators(TransformModel model, int dimension) {
  const Mat3 identity;
  std::vector<Affine> generators;
  for (int a = 0; a < dimension; ++a) {
    generators.push_back({Diagonal({}), identity[a]});
    for (int b = 0; b < dimension; ++b) {
      const Mat3 unit = Outer(identity[a], identity[b]);
      if (model >= TransformModel::Affine) {
        generators.push_back({unit, {}});
      } else if (b < a) {
        generators.push_back({unit - Transposed(unit), {}});
      }
    }
  }
  if (model == TransformModel::Similarity) {
    generators.push_back({Diagonal({{1, 1, dimension == 3 ? 1.0 : 0.0}}), {}});
  }
  return generators;
}

// The map of the model that is the identity plus `change` to first order.
Mat3 Integrated(const Mat3& change, TransformModel model) {
  if (model >= TransformModel::Affine) {
    return Mat3{} + change;
  }
  const Vec3 turn = 0.5 * Vec3{{change[2][1] - change[1][2], change[0][2] - change[2][0], change[1][0] - change[0][1]}};
  const Mat3 rotation = Norm(turn) > 0 ? Rotation(turn, Norm(turn)) : Mat3{};
  if (model == TransformModel::Rigid) {
    return rotation;
  }
  const bool planar = change[2][2] == 0;
  const double scale = std::exp(Trace(change) / (planar ? 2 : 3));
  return Diagonal({{scale, scale, planar ? 1 : scale}}) * rotation;
}

// Solves a positive semi-definite system of `n` unknowns, with just enough damping to make it definite.
AffineEntries Solve(const Square& matrix, AffineEntries right, int n) {
  double trace = 0;
  std::vector<double> packed;
  for (int i = 0; i < n; ++i) {
    trace += matrix[i][i];
    packed.insert(packed.end(), matrix[i].begin(), matrix[i].begin() + n);
  }
  for (std::size_t diagonal = 0; diagonal < packed.size(); diagonal += n + 1) {
    packed[diagonal] += 1e-10 * trace;
  }
  if (!(trace > 0)) {
    return {};
  }
  cholesky::SolveNearlyDefinite(packed.data(), n, right.data());
  return right;
}

}  // namespace

Affine BestStep(const Moments& moments, TransformModel model, int dimension, int rounds) {
  Square hessian{};
  for (int i = 0; i < 12; ++i) {
    for (int j = 0; j < 12; ++j) {
      hessian[i][j] = moments.values[6 * Moments::Pair(i % 4, j % 4) + Moments::Pair(i / 4, j / 4)];
    }
  }
  const std::vector<Affine> generators = Generators(model, dimension);
  const auto n = static_cast<int>(generators.size());
  Affine step;
  for (int round = 0; round < rounds; ++round) {
    AffineEntries descent = Times(hessian, EntriesOf({step.linear - Mat3{}, step.offset}));
    for (int i = 0; i < 12; ++i) {
      descent[i] = moments.values[Moments::kPull + i] - descent[i];
    }
    Square directions{};
    Square normal{};
    AffineEntries right{};
    for (int k = 0; k < n; ++k) {
      directions[k] = EntriesOf(generators[k] * step);
      const AffineEntries curved = Times(hessian, directions[k]);
      for (int l = 0; l <= k; ++l) {
        normal[k][l] = normal[l][k] = Dot(curved, directions[l]);
      }
      right[k] = Dot(descent, directions[k]);
    }
    const AffineEntries amounts = Solve(normal, right, n);
    Affine change{Diagonal({}), {}};
    for (int k = 0; k < n; ++k) {
      change = {change.linear + amounts[k] * generators[k].linear, change.offset + amounts[k] * generators[k].offset};
    }
    const Affine next = Affine{Integrated(change.linear, model), change.offset} * step;
    if (!IsInvertible(next) || Determinant(next.linear) <= 0) {
      break;
    }
    step = next;
    if (Dot(amounts, amounts) < 1e-24) {
      break;
    }
  }
  return step;
}

Affine PartOfStep(const Affine& step, double share, TransformModel model) {
  return {Integrated(share * (step.linear - Mat3{}), model), share * step.offset};
}

}  // namespace cudafilters::matching
