#include "core/points/moments.h"

#include <algorithm>

namespace cudafilters::matching {
namespace {

using Entries = std::array<double, 12>;  // Of an affine map, row by row.
using Square = std::array<Entries, 12>;

Entries EntriesOf(const Affine& map) {
  Entries entries{};
  for (int i = 0; i < 12; ++i) {
    entries[i] = i % 4 < 3 ? map.linear[i / 4][i % 4] : map.offset[i / 4];
  }
  return entries;
}

double Dot(const Entries& a, const Entries& b) {
  double sum = 0;
  for (int i = 0; i < 12; ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

Entries Times(const Square& matrix, const Entries& vector) {
  Entries product{};
  for (int i = 0; i < 12; ++i) {
    product[i] = Dot(matrix[i], vector);
  }
  return product;
}

// The velocity fields that span a model.
std::vector<Affine> Generators(PointMotion model, int dimension) {
  const Mat3 identity;
  std::vector<Affine> generators;
  for (int a = 0; a < dimension; ++a) {
    generators.push_back({Diagonal({}), identity[a]});
    for (int b = 0; b < dimension; ++b) {
      const Mat3 unit = Outer(identity[a], identity[b]);
      if (model >= PointMotion::Affine) {
        generators.push_back({unit, {}});
      } else if (b < a) {
        generators.push_back({unit - Transposed(unit), {}});
      }
    }
  }
  if (model == PointMotion::Similarity) {
    generators.push_back({Diagonal({{1, 1, dimension == 3 ? 1.0 : 0.0}}), {}});
  }
  return generators;
}

// The map of the model that is the identity plus `change` to first order.
Mat3 Integrated(const Mat3& change, PointMotion model) {
  if (model >= PointMotion::Affine) {
    return Mat3{} + change;
  }
  const Vec3 turn = 0.5 * Vec3{{change[2][1] - change[1][2], change[0][2] - change[2][0], change[1][0] - change[0][1]}};
  const Mat3 rotation = Norm(turn) > 0 ? Rotation(turn, Norm(turn)) : Mat3{};
  if (model == PointMotion::Rigid) {
    return rotation;
  }
  const bool planar = change[2][2] == 0;
  const double scale = std::exp(Trace(change) / (planar ? 2 : 3));
  return Diagonal({{scale, scale, planar ? 1 : scale}}) * rotation;
}

// Gaussian elimination of a positive semi-definite system, with just enough damping to make it definite.
Entries Solve(Square matrix, Entries right, int n) {
  double trace = 0;
  for (int i = 0; i < n; ++i) {
    trace += matrix[i][i];
  }
  if (!(trace > 0)) {
    return {};
  }
  for (int i = 0; i < n; ++i) {
    matrix[i][i] += 1e-10 * trace;
    for (int row = i + 1; row < n; ++row) {
      const double factor = matrix[row][i] / matrix[i][i];
      for (int column = i; column < n; ++column) {
        matrix[row][column] -= factor * matrix[i][column];
      }
      right[row] -= factor * right[i];
    }
  }
  Entries solution{};
  for (int i = n - 1; i >= 0; --i) {
    solution[i] = (right[i] - Dot(matrix[i], solution)) / matrix[i][i];
  }
  return solution;
}

using Matrix4 = std::array<std::array<double, 4>, 4>;

// Jacobi's method on the first n rows and columns. It leaves the eigenvalues on the diagonal, and returns the
// eigenvectors as rows.
Matrix4 Diagonalise(Matrix4& m, int n) {
  Matrix4 vectors{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  for (bool turned = true; std::exchange(turned, false);) {
    for (int p = 0; p < n; ++p) {
      for (int q = p + 1; q < n; ++q) {
        if (!(std::abs(m[p][q]) > 1e-15 * (std::abs(m[p][p]) + std::abs(m[q][q])))) {
          continue;
        }
        turned = true;
        const double angle = 0.5 * std::atan(2 * m[p][q] / (m[q][q] - m[p][p]));
        const auto turn = [c = std::cos(angle), s = std::sin(angle)](double& a, double& b) {
          const double before = a;
          a = c * before - s * b;
          b = s * before + c * b;
        };
        for (int k = 0; k < n; ++k) {
          turn(m[p][k], m[q][k]);
          turn(vectors[p][k], vectors[q][k]);
        }
        for (int k = 0; k < n; ++k) {
          turn(m[k][p], m[k][q]);
        }
        m[p][q] = m[q][p] = 0;
      }
    }
  }
  return vectors;
}

}  // namespace

Affine BestStep(const Moments& moments, PointMotion model, int dimension, int rounds) {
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
    Entries descent = Times(hessian, EntriesOf({step.linear - Mat3{}, step.offset}));
    for (int i = 0; i < 12; ++i) {
      descent[i] = moments.values[Moments::kPull + i] - descent[i];
    }
    Square directions{};
    Square normal{};
    Entries right{};
    for (int k = 0; k < n; ++k) {
      directions[k] = EntriesOf(generators[k] * step);
      const Entries curved = Times(hessian, directions[k]);
      for (int l = 0; l <= k; ++l) {
        normal[k][l] = normal[l][k] = Dot(curved, directions[l]);
      }
      right[k] = Dot(descent, directions[k]);
    }
    const Entries amounts = Solve(normal, right, n);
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

Affine PartOfStep(const Affine& step, double share, PointMotion model) {
  return {Integrated(share * (step.linear - Mat3{}), model), share * step.offset};
}

Vec3 Eigenvalues(const Mat3& symmetric, int dimension) {
  Matrix4 m{};
  for (int row = 0; row < 3; ++row) {
    std::copy_n(symmetric[row].entries.begin(), 3, m[row].begin());
  }
  Diagonalise(m, dimension);
  Vec3 values{{m[0][0], m[1][1], dimension == 3 ? m[2][2] : std::max(m[0][0], m[1][1])}};
  std::sort(values.entries.begin(), values.entries.end());
  return values;
}

Vec3 Stretches(const Mat3& linear, int dimension) {
  Vec3 values = Eigenvalues(Transposed(linear) * linear, dimension);
  for (double& value : values.entries) {
    value = std::sqrt(std::max(value, 0.0));
  }
  return values;
}

// Horn's unit quaternion, which never mirrors.
Mat3 BestRotation(const Mat3& cross, int dimension) {
  const Vec3 skew{{cross[2][1] - cross[1][2], cross[0][2] - cross[2][0], cross[1][0] - cross[0][1]}};
  if (dimension == 2) {
    return Rotation({{0, 0, 1}}, std::atan2(skew[2], cross[0][0] + cross[1][1]));
  }
  const Mat3 block = cross + Transposed(cross) - Trace(cross) * Mat3{};
  Matrix4 m{};
  for (int row = 0; row < 3; ++row) {
    m[row] = {block[row][0], block[row][1], block[row][2], skew[row]};
  }
  m[3] = {skew[0], skew[1], skew[2], Trace(cross)};
  const Matrix4 vectors = Diagonalise(m, 4);
  int best = 3;
  for (int k = 0; k < 3; ++k) {
    best = m[k][k] > m[best][best] ? k : best;
  }
  const auto& q = vectors[best];
  return QuaternionRotation({{q[0], q[1], q[2]}}, q[3]);
}

}  // namespace cudafilters::matching
