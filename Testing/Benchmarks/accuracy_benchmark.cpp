#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/engine.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Support/real_pairs.h"

namespace cudafilters::accuracy_benchmark {
namespace {

struct Kind {
  const char* key;
  const char* name;
  const char* unit;
  const char* peer;  // The best of FireANTs, ConvexAdam and deeds, as stated.
  double peerScore;
  double target;
  double mostSpread = 0.55;  // Of the log Jacobian.
};

constexpr std::array<Kind, 9> kKinds{{
    {"liver_mr_breathing", "Breathing liver, MR", "mm", "deeds", 1.84, 1.70, 0.25},
    {"lung_ct_followup", "Lung CT, follow-up", "mm", "ConvexAdam", 1.35, 1.30, 0.25},
    {"abdomen_ct_inter", "Abdomen CT between subjects, Dice", "", "deeds", 0.615, 0.64},
    {"abdomen_mr_inter", "Abdomen MR between subjects, Dice", "", "deeds", 0.576, 0.70},
    {"headneck_ct_inter", "Head and neck CT between subjects, Dice", "", "ConvexAdam", 0.624, 0.72},
    {"cardiac_mr_ed_es", "Heart, diastole to systole, Dice", "", "FireANTs", 0.801, 0.84},
    {"cardiac_mr_multicontrast", "Heart, two MR contrasts, Dice", "", "deeds", 0.807, 0.82},
    {"brain_mr_inter_oasis", "Brain, 35 structures, Dice", "", "FireANTs", 0.811, 0.825},
    {"histology_2d", "Stained sections", "px", nullptr, 0, 4.5},
}};

// Over the fixed image's labels, or the box of its landmarks.
double LogJacobianSpread(const RealPair& pair, const TransformChain& chain) {
  const TestImage image = RealScan("pairs/" + (pair.HasLabels() ? pair.fixedTruth : pair.fixed));
  const Geometry& grid = image.geometry;
  Vec3 low{{HUGE_VAL, HUGE_VAL, HUGE_VAL}};
  Vec3 high = -1 * low;
  for (const Vec3& point : pair.HasLabels() ? std::vector<Vec3>{} : RealPair::Points(pair.fixedTruth)) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }
  std::vector<float> jacobians(grid.Voxels());
  MapJacobian(chain, MutableViewOf(jacobians.data(), grid));
  const Affine toPhysical = grid.IndexToPhysical();
  Vec3 moments;
  for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
    const Vec3 point = toPhysical(ToVec3(IndexAt(at, grid.size)));
    const auto within = [&](int axis) { return point[axis] >= low[axis] && point[axis] <= high[axis]; };
    if (pair.HasLabels() ? image.voxels[at] > 0 : within(0) && within(1) && within(2)) {
      const double value = std::log(std::max<double>(jacobians[at], 1e-3));
      moments = moments + Vec3{{1, value, value * value}};
    }
  }
  return std::sqrt(moments[2] / moments[0] - std::pow(moments[1] / moments[0], 2));
}

void BenchmarkAccuracy(Table& table) {
  const std::vector<RealPair> pairs = RealPair::All();
  for (const Kind& kind : kKinds) {
    std::vector<std::pair<std::string, double>> scores;
    double linear = 0;
    double sum = 0;
    double folded = 0;
    double spread = 0;
    double seconds = 0;
    double doubtful = 0;
    for (const RealPair& pair : pairs) {
      if (pair.kind == kind.key) {
        const RegistrationResult result =
            RunEngine({RealPair::Read(pair.fixed).view(), RealPair::Read(pair.moving).view()});
        sum += scores.emplace_back(pair.name, pair.Score(result.chain)).second;
        linear += pair.Score(result.transform);
        folded += result.deformation->foldedShare;
        spread += LogJacobianSpread(pair, result.chain);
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
    table.AtMost("  spread of the log Jacobian", spread / count, "", kind.mostSpread);
    table.Note("  doubtful pairs", doubtful, "");
    table.Note("  slowest pair", 1000 * seconds, "ms");
  }
}

void BenchmarkRounding(Table& table) {
  Random random(1);
  for (const RealPair& pair : RealPair::All()) {
    const io::Image fixed = RealPair::Read(pair.fixed);
    const TestImage moving = RealScan("pairs/" + pair.moving);
    const TestImage nudged = WithLastBitsChanged(moving, random);
    for (const TransformModel model : {TransformModel::Affine, TransformModel::Deformable}) {
      const auto score = [&](const TestImage& image) {
        return pair.Score(RunEngine({fixed.view(), image.view()}, {model}).chain);
      };
      table.AtMost(Concat(pair.name, ", ", model, ", change of the score by the last bit"),
                   std::abs(score(nudged) - score(moving)), pair.HasLabels() ? "" : "mm",
                   pair.HasLabels() ? 0.01 : 0.1);
    }
  }
}

// A stripped brain onto a whole head has to end where it does onto that head's own stripped brain.
void BenchmarkStripped(Table& table) {
  const io::Image head = io::ReadImage({TemplatePath("ch2.nii.gz"), "Colin27, from the package mricron-data,"});
  const io::Image brain = io::ReadImage({TemplatePath("ch2bet.nii.gz")});
  const io::Image other = io::ReadImage({DataPath("brains/01.nii.gz")});
  for (const io::Image* fixed : {&brain, &other}) {
    const auto warp = [&](const io::Image& moving) {
      return TransformPoints(RunEngine({fixed->view(), moving.view()}).chain, BrightPoints(fixed->view(), 41));
    };
    table.AtMost(
        Concat("Colin27's head onto ", fixed == &brain ? "its own brain" : "brains/01", ", from the stripped warp"),
        Distances(warp(head), warp(brain)).mean, "mm", 2);
  }
}

// Every other landmark guides, and the rest are scored. Returns their mean error, unguided and guided.
Vec3 GuideByLandmarks(const RealPair& pair, ImagePair images, std::size_t half) {
  const std::vector<Vec3> from = RealPair::Points(pair.fixedTruth);
  const std::vector<Vec3> to = RealPair::Points(pair.movingTruth);
  std::array<std::vector<Vec3>, 2> rest;
  const TransformChain unguided = RunEngine(images).chain;
  for (std::size_t index = 0; index < from.size(); ++index) {
    if (index % 2 == half) {
      images.landmarks.push_back({from[index], to[index]});
    } else {
      rest[0].push_back(from[index]);
      rest[1].push_back(to[index]);
    }
  }
  const auto error = [&](const TransformChain& chain) {
    return Distances(TransformPoints(chain, rest[0]), rest[1]).mean;
  };
  return {{error(unguided), error(RunEngine(images).chain), 1}};
}

// Likewise with the odd or the even labels, and the Dice of the others.
Vec3 GuideByLabels(const RealPair& pair, ImagePair images, int half) {
  const auto part = [](const std::string& file, int parity) {
    TestImage labels = RealScan("pairs/" + file);
    for (float& label : labels.voxels) {
      label = static_cast<int>(label) % 2 == parity ? label : 0;
    }
    return labels;
  };
  const auto dice = [&] {
    return MeanDice(part(pair.fixedTruth, 1 - half).view(), part(pair.movingTruth, 1 - half).view(),
                    RunEngine(images).chain);
  };
  const double unguided = dice();
  const TestImage fixed = part(pair.fixedTruth, half);
  const TestImage moving = part(pair.movingTruth, half);
  images.guideLabels = Channel{fixed.view(), moving.view()};
  return {{unguided, dice(), 1}};
}

void BenchmarkGuidance(Table& table) {
  for (const Kind& kind : {kKinds[0], kKinds[2], kKinds[3], kKinds[4], kKinds[8]}) {
    Vec3 sums;
    for (const RealPair& pair : RealPair::All()) {
      if (pair.kind == kind.key) {
        const io::Image fixed = RealPair::Read(pair.fixed);
        const io::Image moving = RealPair::Read(pair.moving);
        const ImagePair images{fixed.view(), moving.view()};
        sums = sums + (pair.HasLabels() ? GuideByLabels(pair, images, 1)
                                        : GuideByLandmarks(pair, images, 0) + GuideByLandmarks(pair, images, 1));
      }
    }
    const std::string name = Concat(kind.name, ", guided by half, at the other half");
    *kind.unit == 0 ? table.AtLeast(name, sums[1] / sums[2], kind.unit, sums[0] / sums[2])
                    : table.AtMost(name, sums[1] / sums[2], kind.unit, sums[0] / sums[2]);
  }
}

// A ball of the brain loses a tenth of its volume, and the tissue about it makes up for that.
void BenchmarkMorphometry(Table& table) {
  constexpr double kRadius = 15;
  constexpr double kLeft = 0.9;
  const TestImage brain = RealScan("pairs/brain/s0455.nii.gz");
  const Geometry& grid = brain.geometry;
  const Vec3 centre = grid.Centre() + Vec3{{25, 0, 10}};
  Random random(1);
  const Affine back = Inverse(random.Pose(5, 4, centre));
  std::vector<Vec3> shifts(grid.Voxels());
  for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
    const Vec3 point = grid.IndexToPhysical()(ToVec3(IndexAt(at, grid.size)));
    const Vec3 offset = back(point) - centre;
    const double lost = (1 / kLeft - 1) * std::min(kLeft * std::pow(kRadius / Norm(offset), 3), 1.0);
    shifts[at] = centre + std::cbrt(1 + lost) * offset - point;
  }
  TestImage later = brain;
  Resample(brain.view(), MutableViewOf(later.voxels.data(), grid),
           {TransformChain::Displacement({{shifts.data(), PixelType::Float64, DenseStrides(grid.size, 3), 3}, grid}),
            Interpolation::BSpline});
  const Waves still(random, 100, 0);
  const TestImage fixed = Rescan(brain.view(), still, 0, 0.02, random);
  const TestImage moving = Rescan(later.view(), still, 0, 0.02, random);
  const double bright = 0.2 * *std::max_element(brain.voxels.begin(), brain.voxels.end());
  for (const auto& [model, smoothness] :
       {std::pair(TransformModel::Deformable, 1.0), std::pair(TransformModel::Deformable, 2.0),
        std::pair(TransformModel::BSpline, 0.5)}) {
    RegistrationSettings settings{model};
    settings.smoothness = smoothness;
    std::vector<float> jacobians(grid.Voxels());
    MapJacobian(RunEngine({fixed.view(), moving.view()}, settings).chain, MutableViewOf(jacobians.data(), grid));
    std::array<Vec3, 2> moments{};  // Inside, and elsewhere.
    for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
      const double radii = Norm(grid.IndexToPhysical()(ToVec3(IndexAt(at, grid.size))) - centre) / kRadius;
      if (brain.voxels[at] > bright && (radii < 1 || radii > 1.5)) {
        Vec3& sums = moments[radii < 1 ? 0 : 1];
        sums = sums + Vec3{{1, jacobians[at], jacobians[at] * jacobians[at]}};
      }
    }
    const Vec3 elsewhere = (1 / moments[1][0]) * moments[1];
    table.AtMost(Concat("A local loss by ", model, " at smoothness ", smoothness, ", error of the Jacobian"),
                 std::abs(moments[0][1] / moments[0][0] - kLeft), "", 0.02);
    table.AtMost("  its spread elsewhere", std::sqrt(elsewhere[2] - elsewhere[1] * elsewhere[1]), "", 0.02);
  }
}

const BenchmarkGroup morphometry("morphometry", BenchmarkMorphometry);
const BenchmarkGroup accuracy("accuracy", BenchmarkAccuracy);
const BenchmarkGroup rounding("rounding", BenchmarkRounding);
const BenchmarkGroup guidance("guidance", BenchmarkGuidance);
const BenchmarkGroup stripped("stripped", BenchmarkStripped);

}  // namespace
}  // namespace cudafilters::accuracy_benchmark
