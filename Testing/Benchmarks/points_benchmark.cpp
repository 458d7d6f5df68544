#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/real_points.h"
#include "core/base/quasi_random.h"
#include "core/points/correspondences.h"

namespace cudafilters::points_benchmark {
namespace {

bool OnCuda() {
  return ResolveBackend(Backend::Auto) == Backend::Cuda;
}

double PeakGigabytes() {
  return static_cast<double>(QueryDeviceMemory().peakBytes) / 1e9;
}

void BenchmarkBunny(Table& table) {
  for (const auto& [scan, limit] : {std::pair{"045", 0.3}, {"315", 0.3}, {"090", 1.0}}) {
    const PointCase bunny = Bunny(scan);
    for (AlignmentSettings& settings : BothMethods()) {
      AlignmentResult result;
      const double milliseconds = Milliseconds(OnCuda() ? 5 : 1, [&] { result = bunny.Run(settings, {}); });
      table.AtMost(Concat("Bunny ", scan, " onto 000, ", settings.method, ": error"), 1000 * bunny.ErrorOf(result),
                   "mm", limit);
      table.AtMost("  time", milliseconds / 1000, "s", 0.15);
    }
  }
}

void BenchmarkLung(Table& table) {
  const Lung lung;
  for (AlignmentSettings& settings : BothMethods()) {
    AlignmentResult result;
    const double milliseconds = Milliseconds(1, [&] { result = lung.Run(settings, {}); });
    table.AtMost(Concat("Lung, ", settings.method, ": inhale landmarks onto exhale"), Lung::ErrorOf(result), "mm", 1.6);
    table.Note("  exhale landmarks onto inhale", Lung::ErrorInMovingFrame(result), "mm");
    table.Note("  time", milliseconds / 1000, "s");
  }
}

void BenchmarkLiver(Table& table) {
  const Points liver = Liver();
  for (AlignmentSettings& settings : BothMethods()) {
    Random random(1);
    double worst = 0;
    for (int trial = 0; trial < 20; ++trial) {
      const PointCase cluttered = ClutteredLiver(random, liver);
      worst = std::max(worst, cluttered.ErrorOf(cluttered.Run(settings, {})));
    }
    table.Note(Concat("Liver, cut, 30% outliers, ", settings.method, ": worst of 20"), worst, "mm");

    settings.search = false;
    std::vector<double> errors;
    for (int trial = 0; trial < 100; ++trial) {
      const PointCase patch = LiverPatch(random, liver);
      errors.push_back(patch.ErrorOf(patch.Run(settings, {})));
    }
    table.Note("  50 points on 100 random patches: median", Median(errors), "mm");
    table.Note("    within 3 mm",
               static_cast<double>(std::count_if(errors.begin(), errors.end(), [](double e) { return e < 3; })), "%");
    const ErrorsByDistance noisy = ErrorsUnderDepthNoise(liver, 30, settings, {});
    table.Note("  noise of 0.3, 0.3 and 3 mm: Euclidean", noisy.euclidean, "mm");
    table.Note("    Mahalanobis", noisy.mahalanobis, "mm");
  }
}

// The points and the slack are those of peers/cupy_points.py.
void BenchmarkPass(Table& table) {
  constexpr int kPoints = 40960;
  constexpr double kScale = 0.5;
  constexpr double kInstructionsPerPair = 12;  // Three differences, their squares, an exponential and five sums.
  ReleaseDeviceMemory();
  const Executor executor({});
  const auto levelOf = [&](int first, double shift) {
    std::vector<matching::Point> points(kPoints);
    for (int i = 0; i < kPoints; ++i) {
      points[i] = matching::Narrowed(EvenPoint(first + i) + Vec3{{shift, shift, shift}});
    }
    return matching::Level(executor, points, {}, 0);
  };
  const matching::Level probe = levelOf(0, 0.25);
  const matching::Level target = levelOf(kPoints, 0);
  matching::Correspondences shared(executor, probe, target, 1);
  shared.Place({Affine{}});
  const double milliseconds = Milliseconds(
      7,
      [&] {
        shared.Share({kScale, 1, kPoints / 16.0});
      },
      OnCuda() ? 20 : 1, [&] { executor.Wait(); });

  Peer torch{"PyTorch", 23.9, false};
  if (const Outcome outcome = RunCupy("points", "pass"); outcome.status == 0) {
    double shares = 0;
    double shifts = 0;
    std::istringstream(outcome.out) >> torch.value >> shares >> shifts;
    torch.measured = true;
    for (const matching::Match& match : shared.matches().ToVector()) {
      shares -= match.mass;
      shifts -= kScale * kScale * Norm(matching::Widened(match.pull));
    }
    if (std::abs(shares) + std::abs(shifts) > 1e-5 * kPoints) {
      throw Error("The soft correspondences differ from PyTorch's.");
    }
  }
  table.Faster("One pass over 40,960 x 40,960 pairs", milliseconds, "ms", torch, 25,
               OnCuda() ? std::optional(DeviceFloor(0, kInstructionsPerPair * kPoints * kPoints)) : std::nullopt);
  table.Note("  live device memory", static_cast<double>(QueryDeviceMemory().liveBytes) / 1e6, "MB");
}

// Two samplings of one surface, of which one is noisy, cut, cluttered and turned.
void BenchmarkMillion(Table& table) {
  constexpr int kPoints = 1000000;
  Random random(2);
  PointCase million{Pebble(random, kPoints), {}, random.Pose(135, 70), Pebble(random, 1000)};
  million.moving = Mapped(CutAndCluttered(random, Pebble(random, kPoints / 20 * 21)), [&](const Vec3& p) {
    return million.truth(p) + NormalNoise(random, {{0.05, 0.05, 0.05}});
  });
  for (const PointDistance distance : {PointDistance::Euclidean, PointDistance::Mahalanobis}) {
    for (AlignmentSettings& settings : BothMethods()) {
      settings.distance = distance;
      ReleaseDeviceMemory();
      AlignmentResult result;
      const double milliseconds = Milliseconds(1, [&] { result = million.Run(settings, {}); });
      table.AtMost(Concat("A million onto a million, ", settings.method, ", ", distance), milliseconds / 1000, "s", 2);
      table.AtMost("  peak device memory", PeakGigabytes(), "GB", 1);
      table.Note("  error, at a radius of 50 mm", million.ErrorOf(result), "mm");
      for (const auto& [phase, seconds] : result.seconds) {
        table.Note("  " + phase, seconds, "s");
      }
      table.Note("  iterations", result.iterations, "");
    }
  }
}

void BenchmarkPoints(Table& table) {
  if (HasRealSurfaces()) {
    BenchmarkBunny(table);
    BenchmarkLung(table);
    BenchmarkLiver(table);
  } else {
    std::printf("The rows on real points need VTK, and the data at %s\n", DataPath().c_str());
  }
  BenchmarkPass(table);
  BenchmarkMillion(table);
}

const BenchmarkGroup pointRows("points", BenchmarkPoints);

}  // namespace
}  // namespace cudafilters::points_benchmark
