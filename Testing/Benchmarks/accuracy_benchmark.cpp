#include <cstdlib>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Support/insults.h"
#include "Testing/Support/real_pairs.h"
#include "core/registration/conductor.h"

namespace cudafilters::accuracy_benchmark {
namespace {

// CUDAFILTERS_CONSTANTS holds names and values, as in "flow.step 0.5 search.levels 3".
RegistrationResult Run(const ImagePair& images, TransformModel model) {
  const char* text = std::getenv("CUDAFILTERS_CONSTANTS");
  std::istringstream words(text != nullptr ? text : "");
  EngineConstants constants;
  double value = 0;
  for (std::string name; words >> name >> value;) {
    constants.Set(name, value);
  }
  RegistrationSettings settings;
  settings.transform = model;
  return Register(images, settings, {}, {}, constants);
}

struct Kind {
  const char* key;
  const char* name;
  const char* unit;
  const char* peer;  // The best of FireANTs, ConvexAdam and deeds, as stated.
  double peerScore;
  double target;
};

constexpr std::array<Kind, 9> kKinds{{
    {"liver_mr_breathing", "Breathing liver, MR", "mm", "deeds", 1.84, 1.70},
    {"lung_ct_followup", "Lung CT, follow-up", "mm", "ConvexAdam", 1.35, 1.30},
    {"abdomen_ct_inter", "Abdomen CT between subjects, Dice", "", "deeds", 0.615, 0.64},
    {"abdomen_mr_inter", "Abdomen MR between subjects, Dice", "", "deeds", 0.576, 0.70},
    {"headneck_ct_inter", "Head and neck CT between subjects, Dice", "", "ConvexAdam", 0.624, 0.72},
    {"cardiac_mr_ed_es", "Heart, diastole to systole, Dice", "", "FireANTs", 0.801, 0.84},
    {"cardiac_mr_multicontrast", "Heart, two MR contrasts, Dice", "", "deeds", 0.807, 0.82},
    {"brain_mr_inter_oasis", "Brain, 35 structures, Dice", "", "FireANTs", 0.811, 0.825},
    {"histology_2d", "Stained sections", "px", nullptr, 0, 4.5},
}};

void BenchmarkAccuracy(Table& table) {
  const std::vector<RealPair> pairs = RealPair::All();
  for (const Kind& kind : kKinds) {
    std::vector<std::pair<std::string, double>> scores;
    double linear = 0;
    double sum = 0;
    double folded = 0;
    double seconds = 0;
    double doubtful = 0;
    for (const RealPair& pair : pairs) {
      if (pair.kind == kind.key) {
        const RegistrationResult result =
            Run({RealPair::Read(pair.fixed).view(), RealPair::Read(pair.moving).view()}, TransformModel::Deformable);
        sum += scores.emplace_back(pair.name, pair.Score(result.chain)).second;
        linear += pair.Score(result.transform);
        folded += result.deformation->foldedShare;
        doubtful += result.verdict.Doubtful() ? 1 : 0;
        double total = 0;
        for (const auto& phase : result.seconds) {
          total += phase.second;
        }
        seconds = std::max(seconds, total);
      }
    }
    const auto count = static_cast<double>(scores.size());
    *kind.unit == 0 ? table.AtLeast(kind.name, sum / count, kind.unit, kind.target)
                    : table.AtMost(kind.name, sum / count, kind.unit, kind.target);
    if (kind.peer != nullptr) {
      table.Note(Concat("  ", kind.peer, ", stated"), kind.peerScore, kind.unit);
    }
    table.Note("  after the affine map", linear / count, kind.unit);
    for (const auto& [name, score] : scores) {
      table.Note("  " + name, score, kind.unit);
    }
    table.AtMost("  folded share", folded, "", 0);
    table.Note("  doubtful pairs", doubtful, "");
    table.Note("  slowest pair", 1000 * seconds, "ms");
  }
}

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

struct Tally {
  double runs = 0;
  double steady = 0;  // Within a voxel of the same run without the insult.
  double wrong = 0;   // More than two voxels from the truth.
  double wrongAndTrusted = 0;
  double right = 0;  // Within one.
  double rightAndDoubted = 0;
};

void Sweep(Table& table, const std::string& organ, const TestImage& fixed, const TestImage& moving, Tally& tally) {
  for (const TransformModel model : {TransformModel::Rigid, TransformModel::Deformable}) {
    for (unsigned level = 1; level <= 4; ++level) {
      const InsultedPair clean(fixed, moving, Deforms(model), level + static_cast<unsigned>(tally.runs));
      const TransformChain usual = Run(clean.images(), model).chain;
      for (const std::vector<Insult>& insults : InsultSets()) {
        InsultedPair pair = clean;
        std::string name = Concat("  ", organ, ", ", model, ", strength ", level, "/4");
        for (const Insult insult : insults) {
          pair.Add(insult, level / 4.0);
          name += ", " + NameOf(insult);
        }
        const RegistrationResult result = Run(pair.images(), model);
        const std::vector<Vec3> points = pair.Points();
        const std::vector<Vec3> found = TransformPoints(result.chain, points);
        const double apart = pair.VoxelsApart(found, TransformPoints(usual, points));
        const double error = pair.VoxelsApart(found, pair.Truth(points));
        const bool doubted = result.verdict.Doubtful();
        const auto count = [](double& counter, bool holds) { counter += holds ? 1 : 0; };
        ++tally.runs;
        count(tally.steady, apart <= 1);
        count(tally.wrong, error > 2);
        count(tally.wrongAndTrusted, error > 2 && !doubted);
        count(tally.right, error <= 1);
        count(tally.rightAndDoubted, error <= 1 && doubted);
        if (apart > 1 || doubted) {
          table.Note(name + (doubted ? ", doubted" : ""), apart, "vox");
        }
      }
    }
  }
}

void BenchmarkRobustness(Table& table) {
  Tally tally;
  Sweep(table, "head", RealScan("head/t1.nii.gz", 2.2), RealScan("head/flair.nii.gz", 2.2), tally);
  Random random(1);
  for (const auto& [organ, name] :
       {std::pair("abdomen", "pairs/abdomen_mr/s01.nii.gz"), std::pair("heart", "pairs/heart_cine/p081_ed.nii.gz")}) {
    // The second scan is the first with noise of its own.
    const TestImage scan = RealScan(name, 2.2);
    TestImage second = scan;
    for (float& value : second.voxels) {
      value *= static_cast<float>(1 + 0.1 * random.Uniform(-1, 1));
    }
    Sweep(table, organ, scan, second, tally);
  }
  table.AtLeast(Concat("Of ", tally.runs, " insulted runs, within a voxel of the clean one"),
                100 * tally.steady / tally.runs, "%", 95);
  table.Note("Runs more than two voxels from the truth", tally.wrong, "");
  table.Note("  of those, trusted", tally.wrongAndTrusted, "");
  table.AtMost("Of the runs within a voxel of the truth, doubted", 100 * tally.rightAndDoubted / tally.right, "%", 5);
}

// A stripped brain onto a whole head has to end where it does onto that head's own stripped brain.
void BenchmarkStripped(Table& table) {
  const io::Image head = io::ReadImage({TemplatePath("ch2.nii.gz"), "Colin27, from the package mricron-data,"});
  const io::Image brain = io::ReadImage({TemplatePath("ch2bet.nii.gz")});
  const io::Image other = io::ReadImage({DataPath("brains/01.nii.gz")});
  for (const io::Image* fixed : {&brain, &other}) {
    const auto warp = [&](const io::Image& moving) {
      return TransformPoints(Run({fixed->view(), moving.view()}, TransformModel::Deformable).chain,
                             BrightPoints(fixed->view(), 41));
    };
    table.AtMost(
        Concat("Colin27's head onto ", fixed == &brain ? "its own brain" : "brains/01", ", from the stripped warp"),
        Distances(warp(head), warp(brain)).mean, "mm", 2);
  }
}

const BenchmarkGroup accuracy("accuracy", BenchmarkAccuracy);
const BenchmarkGroup robustness("robustness", BenchmarkRobustness);
const BenchmarkGroup stripped("stripped", BenchmarkStripped);

}  // namespace
}  // namespace cudafilters::accuracy_benchmark
