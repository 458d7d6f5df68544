#include <numeric>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/engine.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/real_pairs.h"

namespace cudafilters::error_bound_benchmark {
namespace {

// Less their mean.
std::vector<double> Ranks(const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return values[a] < values[b]; });
  std::vector<double> ranks(values.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    ranks[order[rank]] = static_cast<double>(rank) - 0.5 * static_cast<double>(order.size() - 1);
  }
  return ranks;
}

struct Sample {
  void Add(const ImagePair& images, TransformModel model, const std::vector<Vec3>& from, const std::vector<Vec3>& to) {
    RegistrationSettings settings{model};
    settings.errorMap = true;
    RegistrationResult result = RunEngine(images, settings);
    const std::vector<Vec3> found = TransformPoints(result.chain, from);
    std::transform(found.begin(), found.end(), to.begin(), std::back_inserter(errors),
                   [](const Vec3& a, const Vec3& b) { return Norm(a - b); });
    result.inverse = result.transform = {};  // Then the map is read at the points as they are.
    const std::vector<double> own = CarriedErrors(result, from);
    bounds.insert(bounds.end(), own.begin(), own.end());
  }

  void Report(Table& table, const std::string& name) const {
    const std::vector<double> a = Ranks(bounds);
    const std::vector<double> b = Ranks(errors);
    table.AtLeast(
        name + ", Spearman",
        std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / std::inner_product(a.begin(), a.end(), a.begin(), 0.0),
        "", 0.6);
    const double within =
        100 * std::inner_product(errors.begin(), errors.end(), bounds.begin(), 0.0, std::plus(), std::less_equal()) /
        static_cast<double>(errors.size());
    within < 90 ? table.AtLeast("  within the bound", within, "%", 85)
                : table.AtMost("  within the bound", within, "%", 95);
  }

  std::vector<double> bounds;
  std::vector<double> errors;
};

void BenchmarkModel(Table& table, TransformModel model) {
  std::map<std::string, Sample> samples;
  for (const RealPair& pair : RealPair::All()) {
    if (!pair.HasLabels()) {
      samples[pair.kind].Add({RealPair::Read(pair.fixed).view(), RealPair::Read(pair.moving).view()}, model,
                             RealPair::Points(pair.fixedTruth), RealPair::Points(pair.movingTruth));
    }
  }
  const auto report = [&](const char* together) {
    Sample all;
    for (const auto& [kind, sample] : samples) {
      sample.Report(table, Concat(model, ", ", kind));
      all.bounds.insert(all.bounds.end(), sample.bounds.begin(), sample.bounds.end());
      all.errors.insert(all.errors.end(), sample.errors.begin(), sample.errors.end());
    }
    all.Report(table, Concat(model, ", ", together));
    samples.clear();
  };
  report("all landmarks");

  struct Known {
    const char* fixed;
    const char* moving;
    double noise;
  };
  for (const Known& known : {Known{"head/t1.nii.gz", "head/flair.nii.gz", 0},
                             Known{"pairs/abdomen_mr/s01.nii.gz", "pairs/abdomen_mr/s01.nii.gz", 0.08},
                             Known{"pairs/heart_cine/p081_ed.nii.gz", "pairs/heart_cine/p081_ed.nii.gz", 0.08}}) {
    const TestImage fixed = RealScan(known.fixed);
    const std::vector<Vec3> points = BrightPoints(fixed.view(), fixed.geometry.Voxels() / 5000);
    Random random(1);
    const Waves waves(random, 60, 5);
    samples[Concat("a known warp of ", known.moving)].Add(
        {fixed.view(), Rescan(RealScan(known.moving).view(), waves, 0, known.noise, random).view()}, model, points,
        waves.Origins(points));
  }
  report("all known warps");
}

void BenchmarkVerdictCost(Table& table) {
  std::vector<double> shares;
  for (const RealPair& pair : RealPair::All()) {
    const io::Image fixed = RealPair::Read(pair.fixed);
    const io::Image moving = RealPair::Read(pair.moving);
    std::array<double, 2> seconds{};
    for (const auto& [phase, time] : RunEngine({fixed.view(), moving.view()}).seconds) {
      seconds.at(phase == "verdict" ? 1 : 0) += time;
    }
    shares.push_back(100 * seconds[1] / seconds[0]);
  }
  table.Note("What the verdict adds to a public pair's deformation, median", Median(shares), "%");
  table.AtMost("  at most", *std::max_element(shares.begin(), shares.end()), "%", 50);
}

void BenchmarkErrorBound(Table& table) {
  BenchmarkModel(table, TransformModel::Deformable);
  BenchmarkModel(table, TransformModel::Affine);
  const io::Image fixed = RealPair::Read("brain/s0455.nii.gz");
  const io::Image moving = RealPair::Read("brain/s0456.nii.gz");
  RegistrationSettings settings{TransformModel::Deformable};
  const auto time = [&] { return Milliseconds(3, [&] { RunEngine({fixed.view(), moving.view()}, settings); }); };
  const double plain = time();
  settings.errorMap = true;
  table.AtMost("Brains with the error map, over without", time() / plain, "x", 3);
  BenchmarkVerdictCost(table);
}

const BenchmarkGroup errors("errors", BenchmarkErrorBound);

}  // namespace
}  // namespace cudafilters::error_bound_benchmark
