#include "core/points/pose_votes.h"

#include <map>
#include <numeric>

#include "core/base/launch.h"
#include "core/base/quasi_random.h"

namespace cudafilters::matching {
namespace {

constexpr int kVoters = 128;
constexpr std::size_t kMostCells = 1536;
constexpr std::int64_t kMostShifts = 1 << 18;
constexpr int kFullWeight = 16;

Index3 CellOf(const Vec3& p, double side) {
  const auto round = [&](int axis) { return static_cast<std::int64_t>(std::floor(p[axis] / side + 0.5)); };
  return {round(0), round(1), round(2)};
}

// The points that are not far outside the bulk.
std::vector<Vec3> CorePoints(const Cloud& cloud, int most) {
  std::vector<Vec3> points;
  for (const Point& point : cloud.AtMost(most).points()) {
    if (Norm(Widened(point)) <= 4 * cloud.radius()) {
      points.push_back(Widened(point));
    }
  }
  return points;
}

// The target's occupied cells, on a grid that also holds every shift of the probe that can touch them.
struct Ballot {
  Ballot(const std::vector<Vec3>& points, double probeReach, double cellSide, int dimension) : side(cellSide) {
    std::map<Index3, int> counts;
    for (const Vec3& point : points) {
      ++counts[CellOf(point, side)];
    }
    // A cell counts in full once it is as crowded as the typical point's, so that scattered outliers count for little.
    std::vector<int> crowds;
    for (const auto& [cell, count] : counts) {
      crowds.insert(crowds.end(), count, count);
    }
    const int typical = Quantile(crowds, 0.5);
    Index3 last{};
    for (auto entry = counts.begin(); entry != counts.end();) {
      entry->second = std::min(kFullWeight, kFullWeight * entry->second / typical);
      entry = 5 * entry->second < kFullWeight ? counts.erase(entry) : std::next(entry);
    }
    for (int axis = 0; axis < dimension; ++axis) {
      for (const auto& [cell, weight] : counts) {
        first[axis] = std::min(first[axis], cell[axis]);
        last[axis] = std::max(last[axis], cell[axis]);
      }
      const auto margin = static_cast<std::int64_t>(probeReach / side) + 1;
      first[axis] -= margin;
      size[axis] = last[axis] + margin - first[axis] + 1;
    }
    for (const auto& [cell, weight] : counts) {
      cells.emplace_back(Offset(cell, DenseStrides(size)) - Offset(first, DenseStrides(size)), weight);
    }
    std::sort(cells.begin(), cells.end());
  }

  double side;
  Index3 first{};
  Index3 size{1, 1, 1};
  std::vector<std::pair<int, int>> cells;  // The offset in the grid, and the weight.
};

// Returns the most votes that a shift got, and leaves that shift in `pose`.
CUDAFILTERS_SIMD int BestShift(const Ballot& ballot, const std::vector<Vec3>& voters, std::vector<std::int16_t>& votes,
                               Affine& pose) {
  std::fill(votes.begin(), votes.end(), 0);
  for (const Vec3& voter : voters) {
    const std::int64_t own = Offset(CellOf(pose.linear * voter, ballot.side), DenseStrides(ballot.size));
    for (const auto& [cell, weight] : ballot.cells) {
      votes[cell - own] = static_cast<std::int16_t>(votes[cell - own] + weight);
    }
  }
  std::int16_t most = 0;
  for (const std::int16_t count : votes) {
    most = std::max(most, count);
  }
  const Index3 best = IndexAt(std::find(votes.begin(), votes.end(), most) - votes.begin(), ballot.size);
  pose.offset = ballot.side * (ToVec3(best) + ToVec3(ballot.first));
  return most;
}

}  // namespace

Mat3 SpreadRotation(int index, int count, int dimension) {
  return dimension == 3 ? EvenRotation(index, count) : Rotation({{0, 0, 1}}, 2 * kPi * index / count);
}

std::vector<Affine> VoteForPoses(const Problem& problem, int rotations, int kept) {
  const std::vector<Vec3> voters = CorePoints(problem.probe, kVoters);
  const std::vector<Vec3> points = CorePoints(problem.target, 16384);
  if (voters.empty() || points.empty()) {
    return {};
  }
  double reach = 0;
  for (const Vec3& voter : voters) {
    reach = std::max(reach, Norm(voter));
  }
  const double finest = std::max({problem.dimension == 3 ? 0.15 : 0.08, 0.8 * problem.target.AtMost(16384).spacing(),
                                  problem.target.radius() / 64});
  Ballot ballot(points, reach, finest, problem.dimension);
  while (ballot.cells.size() > kMostCells || Product(ballot.size) > kMostShifts) {
    ballot = Ballot(points, reach, 1.15 * ballot.side, problem.dimension);
  }

  constexpr int kPerTask = 16;
  std::vector<Affine> poses(rotations);
  std::vector<int> scores(rotations);
  ParallelFor(problem.executor.host(), DivideUp(rotations, kPerTask), [&](std::int64_t task) {
    std::vector<std::int16_t> votes(Product(ballot.size));
    for (auto k = static_cast<int>(task * kPerTask); k < rotations && k < (task + 1) * kPerTask; ++k) {
      poses[k].linear = SpreadRotation(k, rotations, problem.dimension);
      scores[k] = BestShift(ballot, voters, votes, poses[k]);
    }
  });
  std::vector<int> ranking(rotations);
  std::iota(ranking.begin(), ranking.end(), 0);
  std::stable_sort(ranking.begin(), ranking.end(), [&](int a, int b) { return scores[a] > scores[b]; });
  std::vector<Affine> best(std::min(kept, rotations));
  std::transform(ranking.begin(), ranking.begin() + static_cast<std::ptrdiff_t>(best.size()), best.begin(),
                 [&](int k) { return poses[k]; });
  return best;
}

}  // namespace cudafilters::matching
