// The targets of `template` and `fuse`. The groups that end in _ants need ANTs on the path, and take minutes.

#include <future>
#include <iterator>
#include <numeric>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Support/real_pairs.h"
#include "core/base/launch.h"
#include "core/base/quasi_random.h"
#include "core/deformable/inverse.h"
#include "core/fusion/voting.h"
#include "core/template/template.h"
#include "io/image_writer.h"
#include "io/transform_file.h"

namespace cudafilters::studies_benchmark {
namespace {

using Words = std::vector<std::string>;

std::string AntsThreads() {
  return Concat("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=", ResolveThreads(0));
}

io::Image Warp(const ImageView& image, const Geometry& grid, const ResampleSettings& settings, PixelType type) {
  io::Image warped(grid, type);
  Resample(image, warped.mutableView(), settings);
  return warped;
}

double RunOrThrow(const Words& words) {
  const Outcome outcome = Execute(words);
  if (outcome.status != 0) {
    throw Error(Concat("A program failed with status ", outcome.status, ": ", outcome.err));
  }
  return outcome.seconds;
}

// A brain in the middle of MNI's grid of 1 mm.
io::Image CentredBrain(const std::string& name) {
  const io::Image scan = io::ReadImage({DataPath("brains/" + name + ".nii.gz")});
  const std::vector<Vec3> points = BrightPoints(scan.view(), 17);
  Vec3 centre;
  for (const Vec3& point : points) {
    centre = centre + (1 / static_cast<double>(points.size())) * point;
  }
  return Warp(scan.view(), CentredGrid({182, 218, 182}, {{1, 1, 1}}), {Affine{{}, centre}}, PixelType::Float32);
}

// Each subject has its own warp, brightness and noise. The warps come in opposite pairs, so their mean is the identity.
struct Group {
  Group(const std::vector<std::string>& brains, int count) {
    for (const std::string& name : brains) {
      sources.push_back(CentredBrain(name));
    }
    const Geometry coarse = CentredGrid({80, 90, 80}, {{3, 3, 3}});
    for (int i = 0; i < count; ++i) {
      Random random(i / 2);
      truths.push_back(Waves(random, 80, i % 2 == 0 ? 3 : -3).Sampled(coarse));
      const io::Image& source = sources[i / 2 % sources.size()];
      const io::Image warped = Warp(source.view(), source.geometry, {Invert(truths.back())}, PixelType::Float32);
      const MutablePixels pixels = images.emplace_back(source.geometry, PixelType::Int16).mutableView().pixels;
      const Pixels clean = warped.view().pixels;
      ForEachVoxel(Host{ResolveThreads(0)}, source.geometry.size, [&](const Index3& voxel) {
        const Vec3 draws = HashedPoint(Offset(voxel, clean.strides) * count + i);
        pixels.Store(voxel, clean.Load(voxel) * (4 + 0.2 * i) * (1 + 0.06 * (draws[0] + draws[1] + draws[2] - 1.5)));
      });
      images.back().name = Concat("brain", i, ".nii.gz");
    }
  }

  std::vector<io::Image> sources;
  std::vector<TransformChain> truths;  ///< From the source to each image.
  std::vector<io::Image> images;
};

// Where each image's transform sends `points`.
std::vector<std::vector<Vec3>> TimeTemplate(const Group& group, const std::vector<Vec3>& points, Table& table,
                                            const std::string& name) {
  Stopwatch stopwatch;
  std::vector<Member> members;
  for (const io::Image& image : group.images) {
    members.push_back(Survey(image.view()));
  }
  std::vector<std::vector<Vec3>> moved(members.size());
  TemplateBuilder builder(members, {});
  for (; !builder.Done(); builder.Advance()) {
    for (const std::size_t i : builder.Pending()) {
      if (const auto result = builder.Visit(i, group.images[i].view())) {
        moved[i] = TransformPoints(result->chain, points);
      }
    }
  }
  table.AtMost(name, stopwatch.Lap(), "s", 20);
  table.AtMost("  images left out", static_cast<double>(builder.LeftOut().size()), "", 0);
  return moved;
}

std::vector<Vec3> MeanOf(const std::vector<std::vector<Vec3>>& lists) {
  std::vector<Vec3> mean(lists.front().size());
  for (const std::vector<Vec3>& list : lists) {
    for (std::size_t i = 0; i < mean.size(); ++i) {
      mean[i] = mean[i] + (1 / static_cast<double>(lists.size())) * list[i];
    }
  }
  return mean;
}

void BenchmarkTemplate(Table& table) {
  const Group group({"01"}, 20);
  const std::vector<Vec3> points = BrightPoints(group.sources[0].view(), 101);
  const auto moved = TimeTemplate(group, points, table, "Template of twenty warps of one brain at 1 mm, in memory");
  table.AtMost("  mean warp", Distances(MeanOf(moved), points).mean, "voxel", 0.1);
  std::vector<std::vector<Vec3>> inSource;
  double drawn = 0;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    inSource.push_back(TransformPoints(Invert(group.truths[i]), moved[i]));
    drawn += Distances(TransformPoints(group.truths[i], points), points).mean / static_cast<double>(moved.size());
  }
  table.Note("  an image's distance from the true shape", drawn, "voxel");
  table.AtMost("  the template's", Distances(MeanOf(inSource), points).mean, "voxel", 0.1);

  const TemporaryFolder folder;
  Words words{CommandPath(), "template", "-o", folder / "out"};
  for (auto image = group.images.rbegin(); image != group.images.rend(); ++image) {
    io::WriteImage(*image, words.emplace_back(folder / image->name));
  }
  table.AtMost("  the command, files in and out, in the opposite order", RunOrThrow(words), "s", 20);
  const TransformChain again = io::ReadTransform(folder / "out/brain0/transform.h5", 3, "The transform");
  table.AtMost("  the most that this moves a point", Distances(TransformPoints(again, points), moved[0]).largest,
               "voxel", 0.1);
}

void BenchmarkMixedTemplate(Table& table) {
  const Group group({"01", "03", "04"}, 20);
  const std::vector<Vec3> points = BrightPoints(group.sources[0].view(), 101);
  const auto moved = TimeTemplate(group, points, table, "Template of twenty warps of three brains at 1 mm, in memory");
  table.AtMost("  mean warp", Distances(MeanOf(moved), points).mean, "voxel", 0.1);
}

// The mean length of the gradient over the mean brightness, in the middle half of each axis.
double Sharpness(const io::Image& image) {
  const Pixels pixels = image.view().pixels;
  const Index3& size = image.geometry.size;
  double slopes = 0;
  double values = 0;
  ForEachVoxel(Host{1}, {size[0] / 2, size[1] / 2, size[2] / 2}, [&](const Index3& inner) {
    const Index3 at{inner[0] + size[0] / 4, inner[1] + size[1] / 4, inner[2] + size[2] / 4};
    Vec3 slope;
    for (int axis = 0; axis < 3; ++axis) {
      Index3 next = at;
      ++next[axis];
      slope[axis] = (pixels.Load(next) - pixels.Load(at)) / image.geometry.spacing[axis];
    }
    slopes += Norm(slope);
    values += pixels.Load(at);
  });
  return slopes / values;
}

void BenchmarkTemplateAgainstAnts(Table& table) {
  const TemporaryFolder folder;
  Words ours{CommandPath(), "template", "-o", folder / "ours"};
  Words theirs{AntsThreads(), "env", "-C", folder / "", "antsMultivariateTemplateConstruction2.sh"};
  std::istringstream options("-d 3 -c 0 -i 3 -n 0 -r 1 -A 0 -f 4x2x1 -s 2x1x0 -q 50x30x10 -m CC[2] -o");
  theirs.insert(theirs.end(), std::istream_iterator<std::string>(options), {});
  theirs.push_back(folder / "ants_");
  for (const char* name : {"001", "003", "004"}) {
    ours.push_back(DataPath(Concat("hippocampus/", name, ".nii.gz")));
    theirs.push_back(ours.back());
  }
  const double seconds = RunOrThrow(ours);
  table.Faster("Template of three hippocampi, the command", seconds, "s", {"ANTs' script", RunOrThrow(theirs), true},
               1);
  table.AtLeast("  sharpness, against ANTs'", Sharpness(io::ReadImage({folder / "ours/template.nii.gz"})), "per mm",
                Sharpness(io::ReadImage({folder / "ants_template0.nii.gz"})));
}

struct Subject {
  io::Image image;
  io::Image labels;
};

std::vector<Subject> SubjectsOf(const std::string& kind) {
  std::map<std::string, std::string> files;
  for (const RealPair& pair : RealPair::All()) {
    files.insert({{pair.fixed, pair.fixedTruth}, {pair.moving, pair.movingTruth}});
  }
  std::vector<Subject> subjects;
  for (const auto& [image, labels] : files) {
    if (image.rfind(kind + "/", 0) == 0) {
      subjects.push_back({RealPair::Read(image), RealPair::Read(labels)});
    }
  }
  return subjects;
}

// One subject, and all others as its atlases, registered as `Fuse` registers them.
struct Trial {
  Trial(const std::vector<Subject>& subjects, const Subject& chosen)
      : target(chosen),
        grid(chosen.image.geometry),
        fused(grid, PixelType::UInt8),
        confidence(grid, PixelType::Float32) {
    RegistrationSettings settings = TemplateSettings().registration;
    settings.errorMap = true;
    for (const Subject& subject : subjects) {
      if (&subject != &target) {
        atlases.push_back({subject.image.view(), subject.labels.view()});
        found.push_back(Register({target.image.view(), subject.image.view()}, settings));
        carried.push_back(Warp(subject.labels.view(), grid, {found.back().chain, Interpolation::Label}, fused.type()));
      }
    }
  }

  std::size_t Doubtful() const {
    return std::count_if(found.begin(), found.end(), [](const auto& one) { return one.verdict.Doubtful(); });
  }

  // What `Fuse` does after its registrations. It takes the `warped` atlases if there are any, and returns the seconds.
  double Vote(const std::vector<io::Image>& warped = {}) {
    Stopwatch stopwatch;
    const Executor executor({});
    fusion::Voting voting(executor, target.image.view());
    for (std::size_t i = 0; i < atlases.size(); ++i) {
      if (!warped.empty()) {
        voting.Add({warped[i].view(), carried[i].view()}, fusion::LabelsOf(carried[i].view(), {}), {},
                   found[i].errorMap->view);
      } else if (!found[i].verdict.Doubtful() || Doubtful() == atlases.size()) {
        voting.Add(atlases[i], fusion::LabelsOf(atlases[i].labels, {}), found[i].chain, found[i].errorMap->view);
      }
    }
    voting.Count(fused.mutableView(), confidence.mutableView());
    return stopwatch.Lap();
  }

  double Dice(const io::Image& labels) const { return MeanDice(target.labels.view(), labels.view(), {}); }

  // `choose` gets the atlases' votes for each label.
  template <class Choose>
  io::Image ByVotes(const Choose& choose) const {
    return io::MakeImage(grid, PixelType::UInt8, [&](const Index3& voxel) {
      std::array<std::uint8_t, 16> votes{};
      for (const io::Image& map : carried) {
        ++votes.at(std::to_integer<std::size_t>(map.data()[Offset(voxel, DenseStrides(grid.size))]));
      }
      return choose(voxel, votes);
    });
  }

  const Subject& target;
  Geometry grid;
  std::vector<Atlas> atlases;
  std::vector<RegistrationResult> found;
  std::vector<io::Image> carried;
  io::Image fused;
  io::Image confidence;
};

std::vector<Trial> TrialsOf(const std::vector<Subject>& subjects) {
  std::vector<std::future<Trial>> running(subjects.size());
  std::transform(subjects.begin(), subjects.end(), running.begin(), [&](const Subject& target) {
    return std::async(std::launch::async, [&] { return Trial(subjects, target); });
  });
  std::vector<Trial> trials;
  std::transform(running.begin(), running.end(), std::back_inserter(trials), [](auto& one) { return one.get(); });
  return trials;
}

void CompareWithAtlases(const std::string& kind, std::vector<Trial>& trials, Table& table) {
  const double share = 1 / static_cast<double>(trials.size());
  double fused = 0;
  double best = 0;
  double majority = 0;
  std::size_t doubtful = 0;
  for (Trial& trial : trials) {
    trial.Vote();
    fused += share * trial.Dice(trial.fused);
    majority += share * trial.Dice(trial.ByVotes([](const Index3& /*voxel*/, const auto& votes) {
      return std::max_element(votes.begin(), votes.end()) - votes.begin();
    }));
    double single = 0;
    for (const io::Image& map : trial.carried) {
      single = std::max(single, trial.Dice(map));
    }
    best += share * single;
    doubtful += trial.Doubtful();
  }
  table.AtLeast(Concat("Fusion on ", kind, ", mean Dice, against majority voting"), fused, "", majority);
  table.AtLeast("  gain over each subject's best atlas", fused - best, "", 0.04);
  table.Note("  doubtful registrations", static_cast<double>(doubtful), "");

  Trial& first = trials.front();
  const double voted = first.Dice(first.fused);
  Stopwatch stopwatch;
  Fuse(first.target.image.view(), first.atlases, TemplateSettings().registration, first.fused.mutableView(),
       first.confidence.mutableView());
  table.Note("  Fuse on the first subject, registrations included", stopwatch.Lap(), "s");
  table.AtMost("  its difference in Dice from the above", std::abs(first.Dice(first.fused) - voted), "", 0);
}

// The `rows` coronal slices that hold the most even share of every label, or with 0 all of them.
struct Band {
  Band(const io::Image& labels, std::int64_t rows) : size(labels.geometry.size) {
    if (rows == 0) {
      return;
    }
    std::map<double, std::vector<double>> counts;
    const Pixels pixels = labels.view().pixels;
    ForEachVoxel(Host{1}, size, [&](const Index3& voxel) {
      if (const double label = pixels.Load(voxel); label != 0) {
        ++counts.try_emplace(label, size[1]).first->second[voxel[1]];
      }
    });
    double best = 0;
    for (std::int64_t row = 0; row + rows <= size[1]; ++row) {
      double product = 1;
      for (const auto& [label, byRow] : counts) {
        product *= 1 + std::accumulate(byRow.begin() + row, byRow.begin() + row + rows, 0.0);
      }
      first[1] = product > best ? row : first[1];
      best = std::max(best, product);
    }
    size[1] = rows;
  }

  // With the slices next to it, whose patches vote within it.
  bool Needs(const Index3& voxel) const { return voxel[1] >= first[1] - 2 && voxel[1] < first[1] + size[1] + 2; }
  double Dice(const io::Image& truth, const io::Image& labels) const {
    return MeanDice(Crop(truth.view(), first, size), Crop(labels.view(), first, size), {});
  }

  Index3 first{};
  Index3 size;
};

// ANTs also gets a mask of where any has a label, which spares it time.
std::pair<double, double> DiceAndSecondsOfAnts(const Trial& trial, const std::vector<io::Image>& warped,
                                               const Band& band) {
  const TemporaryFolder folder;
  Words words{AntsThreads(), "antsJointFusion", "-d", "3", "-o", folder / "ants.nii"};
  const auto give = [&](const char* option, const io::Image& file) {
    words.insert(words.end(), {option, folder / Concat(words.size(), ".nii")});
    io::WriteImage(file, words.back());
  };
  give("-t", trial.target.image);
  give("-x", trial.ByVotes([&](const Index3& voxel, const auto& votes) {
    return votes[0] < trial.carried.size() && band.Needs(voxel) ? 1 : 0;
  }));
  for (std::size_t i = 0; i < trial.atlases.size(); ++i) {
    give("-g", warped[i]);
    give("-l", trial.carried[i]);
  }
  const double seconds = RunOrThrow(words);
  return {band.Dice(trial.target.labels, io::ReadImage({folder / "ants.nii"})), seconds};
}

// On an abdomen ANTs labels only a band, to keep this short. We label all of it, and both are scored in the band.
void CompareWithAnts(const std::string& kind, std::vector<Trial>& trials, Table& table) {
  const double share = 1 / static_cast<double>(trials.size());
  std::array<double, 2> dice{};
  std::array<double, 2> seconds{};
  for (Trial& trial : trials) {
    const Band band(trial.target.labels, kind == "abdomen_mr" ? 12 : 0);
    std::vector<io::Image> warped;
    for (const RegistrationResult& found : trial.found) {
      warped.push_back(Warp(trial.atlases[warped.size()].image, trial.grid,
                            {found.chain, Interpolation::Linear, *found.settings.fill}, PixelType::Float32));
    }
    seconds[0] += share * trial.Vote(warped);
    dice[0] += share * band.Dice(trial.target.labels, trial.fused);
    const auto [theirDice, theirSeconds] = DiceAndSecondsOfAnts(trial, warped, band);
    dice[1] += share * theirDice;
    seconds[1] += share * theirSeconds;
  }
  table.Faster("  voting, from the warped atlases", 1e3 * seconds[0], "ms", {"antsJointFusion", 1e3 * seconds[1], true},
               100);
  table.AtLeast("  mean Dice, against its", dice[0], "", dice[1]);
}

void BenchmarkFusion(Table& table, bool withAnts) {
  for (const char* kind : {"neck_ct", "abdomen_mr"}) {
    const std::vector<Subject> subjects = SubjectsOf(kind);
    std::vector<Trial> trials = TrialsOf(subjects);
    CompareWithAtlases(kind, trials, table);
    if (withAnts) {
      CompareWithAnts(kind, trials, table);
    }
  }
}

const BenchmarkGroup templates("template", BenchmarkTemplate);
const BenchmarkGroup mixed("template_mixed", BenchmarkMixedTemplate);
const BenchmarkGroup templateAnts("template_ants", BenchmarkTemplateAgainstAnts);
const BenchmarkGroup fusions("fusion", [](Table& table) { BenchmarkFusion(table, false); });
const BenchmarkGroup fusionAnts("fusion_ants", [](Table& table) { BenchmarkFusion(table, true); });

}  // namespace
}  // namespace cudafilters::studies_benchmark
