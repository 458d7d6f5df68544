#include "core/points/fit.h"

#include <algorithm>
#include <cmath>

namespace cudafilters::matching {

Fit::Fit(const float* squares, std::size_t count) {
  constexpr std::size_t kFewest = 12;  // Fewer points than this fit by chance.
  std::vector<float> sorted(squares, squares + count);
  std::sort(sorted.begin(), sorted.end());
  firstQuartile = std::sqrt(sorted[count / 4]);
  const std::size_t fewest = std::max(count / 5, std::min(kFewest, count - count / 4));
  double sum = 0;
  for (std::size_t taken = 1; taken <= count; ++taken) {
    sum += sorted[taken - 1];
    const double share = static_cast<double>(taken) / static_cast<double>(count);
    const double mean = std::max(sum / static_cast<double>(taken), kResolution * kResolution);
    if (taken >= fewest && mean < misfit * misfit * share * share * share) {
      residual = std::sqrt(mean);
      misfit = residual / (share * std::sqrt(share));
    }
  }
  // The best share leaves out the tail of the inliers too.
  for (int round = 0; round < 2; ++round) {
    inlierDistance = 3 * std::max(residual, kResolution);
    residual = Inliers(sorted, inlierDistance).residual;
  }
}

Inliers::Inliers(const std::vector<float>& squares, double distance) {
  double count = 0;
  double sum = 0;
  for (const float squared : squares) {
    if (squared <= distance * distance) {
      count += 1;
      sum += squared;
    }
  }
  share = count / static_cast<double>(squares.size());
  residual = count > 0 ? std::sqrt(sum / count) : 0;
}

double Coherence(const std::vector<float>& squares, double inlierDistance) {
  // In a dense set the nearest points also share their depth in the noise, so partners lie some cells apart.
  std::size_t apart = 1;
  while (4096 * apart <= squares.size()) {
    apart *= 2;
  }
  double count = 0;
  double sum = 0;
  double squareSum = 0;
  double productSum = 0;
  for (std::size_t i = 0; i < squares.size(); ++i) {
    if ((i ^ apart) < squares.size() && std::max(squares[i], squares[i ^ apart]) <= inlierDistance * inlierDistance) {
      count += 1;
      sum += std::sqrt(squares[i]);
      squareSum += squares[i];
      productSum += std::sqrt(double{squares[i]} * squares[i ^ apart]);
    }
  }
  const double variance = count * squareSum - sum * sum;
  return count >= 40 && variance > 0 ? (count * productSum - sum * sum) / variance : 0;
}

}  // namespace cudafilters::matching
