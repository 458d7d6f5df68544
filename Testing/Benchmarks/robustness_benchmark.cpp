#include <future>
#include <iomanip>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/engine.h"
#include "Testing/Support/insults.h"
#include "Testing/Support/real_pairs.h"

namespace cudafilters::robustness_benchmark {
namespace {

// Each insult alone, and each two together.
std::vector<std::vector<Insult>> InsultSets() {
  std::vector<std::vector<Insult>> sets;
  const auto count = static_cast<int>(NamesOf(Insult{}).size());
  for (int first = 0; first < count; ++first) {
    sets.push_back({static_cast<Insult>(first)});
    for (int second = first + 1; second < count; ++second) {
      sets.push_back({static_cast<Insult>(first), static_cast<Insult>(second)});
    }
  }
  return sets;
}

struct Judgement {
  std::string name;
  double error;  // From the truth, in voxels.
  bool doubted;
  std::optional<double> apart{};  // For an insulted run, from the same run without the insult.
};
using Judgements = std::vector<Judgement>;

std::string Evidence(const RegistrationResult& result) {
  const SecondLook look = result.deformation ? result.deformation->secondLook : SecondLook{};
  return result.deformation ? Concat(std::setprecision(3), " (agreement ", look.agreement, ", ", look.rivalAgreement,
                                     " at ", look.distanceInVoxels, " vox)")
                            : "";
}

Judgement Judge(const std::string& name, const InsultedPair& pair, const RegistrationResult& result) {
  const std::vector<Vec3> points = pair.Points();
  return {name + Evidence(result), pair.VoxelsApart(TransformPoints(result.chain, points), pair.Truth(points)),
          result.verdict.Doubtful()};
}

RegistrationSettings Judging(const TransformChain& chain) {
  RegistrationSettings settings;
  settings.search = false;
  settings.iterations = 0;
  StartFrom(chain, settings);
  return settings;
}

// A smooth error of about `voxels`, over `grid`.
TransformChain Disturbance(Random& random, const Geometry& grid, double voxels) {
  constexpr std::int64_t kSamples = 40;
  const double size = voxels * MeanSpacing(grid);
  return Waves(random, std::max(0.25 * LongestSide(grid), 10 * size), size, grid.dimension)
      .Sampled(grid.Resized({kSamples, kSamples, std::min(kSamples, grid.size[2])}));
}

// Results that are made to fail, by settings that do not suit or as another program's, and some that are barely off.
void AddFailures(const std::string& scene, const InsultedPair& clean, const RegistrationResult& usual, Random& random,
                 Judgements& judged) {
  const Geometry grid = clean.images().fixed.geometry;
  const bool deforms = usual.deformation.has_value();
  for (const double voxels : {0.3, 2.5, 4.0, 8.0}) {
    const TransformChain error =
        deforms ? Disturbance(random, grid, voxels) : random.Pose(voxels, voxels * MeanSpacing(grid), grid.Centre(), 3);
    judged.push_back(Judge(Concat(scene, ", disturbed by ", voxels), clean,
                           RunEngine(clean.images(), Judging(error.Then(usual.chain)))));
  }
  InsultedPair shaded = clean;
  shaded.Add(Insult::Shading, 1);
  for (const Metric metric : {Metric::MeanSquares, Metric::Correlation, Metric::MutualInformation}) {
    judged.push_back(Judge(Concat(scene, ", shaded, by ", metric), shaded,
                           RunEngine(shaded.images(), {usual.settings.transform, metric})));
  }
}

Judgements Sweep(const std::string& organ, const TestImage& fixed, const TestImage& moving, TransformModel model,
                 unsigned level, unsigned seed) {
  const std::string scene = Concat(organ, ", ", model, ", scene ", level);
  const InsultedPair clean(fixed, moving, Deforms(model), seed);
  const RegistrationResult usual = RunEngine(clean.images(), {model});
  Judgements judged;
  for (const std::vector<Insult>& insults : InsultSets()) {
    InsultedPair pair = clean;
    std::string name = scene;
    for (const Insult insult : insults) {
      pair.Add(insult, level / 4.0);
      name += ", " + NameOf(insult);
    }
    const RegistrationResult result = RunEngine(pair.images(), {model});
    const std::vector<Vec3> points = pair.Points();
    judged.emplace_back(Judge(name, pair, result)).apart =
        pair.VoxelsApart(TransformPoints(result.chain, points), TransformPoints(usual.chain, points));
  }
  Random random(seed);
  AddFailures(scene, clean, usual, random, judged);
  return judged;
}

// Labels give no error in voxels, so a pair's own result stands for the truth.
Judgements JudgePair(const RealPair& pair, unsigned seed) {
  const io::Image fixed = RealPair::Read(pair.fixed);
  const io::Image moving = RealPair::Read(pair.moving);
  const ImagePair images{fixed.view(), moving.view()};
  const RegistrationResult usual = RunEngine(images);
  Random random(seed);
  const TransformChain error = Disturbance(random, fixed.geometry, 5);
  const RegistrationResult disturbed = RunEngine(images, Judging(error.Then(usual.chain)));
  const std::vector<Vec3> points = BrightPoints(fixed.view(), 101);
  return {{pair.name + Evidence(usual), 0, usual.verdict.Doubtful()},
          {pair.name + ", disturbed" + Evidence(disturbed),
           Distances(TransformPoints(error, points), points).mean / MeanSpacing(fixed.geometry),
           disturbed.verdict.Doubtful()}};
}

void Report(Table& table, const Judgements& judged) {
  const auto share = [&](const char* name, const auto& among, const auto& holds) {
    double all = 0;
    double held = 0;
    for (const Judgement& run : judged) {
      all += among(run) ? 1 : 0;
      if (among(run) && holds(run)) {
        ++held;
        table.Note(Concat("  ", name, ": ", run.name), run.error, "vox");
      }
    }
    return std::pair(all, 100 * held / all);
  };
  const auto [insulted, moved] = share(
      "moved", [](const Judgement& run) { return run.apart.has_value(); },
      [](const Judgement& run) { return run.apart > 1; });
  table.AtLeast(Concat("Of ", insulted, " insulted runs, within a voxel of the clean one"), 100 - moved, "%", 95);
  const auto [wrong, trusted] = share(
      "trusted", [](const Judgement& run) { return run.error > 2; }, [](const Judgement& run) { return !run.doubted; });
  table.AtMost(Concat("Of ", wrong, " results over two voxels wrong, trusted"), trusted, "%", 1);
  const auto [right, doubted] = share(
      "doubted", [](const Judgement& run) { return run.error <= 1; }, [](const Judgement& run) { return run.doubted; });
  table.AtMost(Concat("Of ", right, " results within a voxel, doubted"), doubted, "%", 5);
}

void BenchmarkRobustness(Table& table) {
  Judgements judged;
  std::vector<std::future<Judgements>> running;
  const auto collect = [&] {
    for (std::future<Judgements>& job : running) {
      const Judgements more = job.get();
      judged.insert(judged.end(), more.begin(), more.end());
    }
    running.clear();
  };
  unsigned scenes = 0;
  const auto sweep = [&](const std::string& organ, const TestImage& fixed, const TestImage& moving) {
    for (const TransformModel model : {TransformModel::Rigid, TransformModel::Deformable}) {
      for (unsigned level = 1; level <= 4; ++level) {
        running.push_back(
            std::async(std::launch::async, Sweep, organ, fixed, moving, model, level, level + 15 * scenes++));
      }
    }
    collect();
  };
  sweep("head", RealScan("head/t1.nii.gz", 2.2), RealScan("head/flair.nii.gz", 2.2));
  Random random(1);
  for (const auto& [organ, name] :
       {std::pair("abdomen", "pairs/abdomen_mr/s01.nii.gz"), std::pair("heart", "pairs/heart_cine/p081_ed.nii.gz")}) {
    // The second scan is the first with noise of its own.
    const TestImage scan = RealScan(name, 2.2);
    TestImage second = scan;
    for (float& value : second.voxels) {
      value *= static_cast<float>(1 + 0.1 * random.Uniform(-1, 1));
    }
    sweep(organ, scan, second);
  }
  for (const RealPair& pair : RealPair::All()) {
    running.push_back(std::async(std::launch::async, JudgePair, pair, ++scenes));
    if (running.size() == 4) {
      collect();
    }
  }
  collect();
  Report(table, judged);
}

const BenchmarkGroup robustness("robustness", BenchmarkRobustness);

}  // namespace
}  // namespace cudafilters::robustness_benchmark
