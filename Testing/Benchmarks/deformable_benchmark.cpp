#include <numeric>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/shell.h"
#include "Testing/Support/warps.h"
#include "core/base/stopwatch.h"
#include "core/memory/device_memory.h"
#include "core/registration/registration.h"
#include "core/resampling/transform_points.h"
#include "io/image_reader.h"

namespace cudafilters::deformable_benchmark {
namespace {

io::Image Scan(const std::string& name) {
  return io::ReadImage({DataPath(name + ".nii.gz")});
}

struct Timed {
  Timed(const io::Image& fixed, const io::Image& moving, int rounds,
        TransformModel model = TransformModel::Deformable) {
    RegistrationSettings settings;
    settings.transform = model;
    io::Image warped(fixed.geometry, moving.type());
    ReleaseDeviceMemory();
    milliseconds = Milliseconds(rounds, [&] {
      result = Register({fixed.view(), moving.view()}, settings, warped.mutableView());
    });
    gigabytes = static_cast<double>(QueryDeviceMemory().peakBytes) / 1e9;
  }

  RegistrationResult result;
  double milliseconds;
  double gigabytes;
};

void RunCommand(std::vector<std::string> words) {
  words.insert(words.begin(), CommandPath());
  if (const Outcome outcome = Execute(words); outcome.status != 0) {
    throw Error(outcome.err);
  }
}

// Each round writes a new result, as a user's run does.
struct CommandRun {
  CommandRun(const std::string& fixed, const std::string& moving, int rounds) {
    const TemporaryFolder folder;
    int round = 0;
    const auto run = [&] {
      RunCommand({"register", fixed, moving, "-o", folder / Concat(round++), "--transform", "deformable"});
    };
    seconds = Milliseconds(rounds, run) / 1000;
    transformMebibytes = static_cast<double>(std::filesystem::file_size(folder / "0/transform.h5")) / (1 << 20);
    inverseMebibytes = static_cast<double>(std::filesystem::file_size(folder / "0/inverse.h5")) / (1 << 20);
  }

  double seconds;
  double transformMebibytes;
  double inverseMebibytes;
};

void CheckSound(Table& table, const RegistrationResult& result) {
  table.AtMost("  folded share", result.deformation->foldedShare, "", 0);
  table.AtMost("  mean inverse error", result.deformation->meanInverseErrorInVoxels, "vox", 0.1);
}

void BenchmarkSubjects(Table& table) {
  struct Row {
    std::string fixed;
    std::string moving;
    double dice;
  };
  const auto dice = [](const Row& row, const RegistrationResult& result) {
    return MeanDice(Scan(row.fixed + "_labels").view(), Scan(row.moving + "_labels").view(), result.chain);
  };
  for (const Row& row : {Row{"brains/01", "brains/03", 0.840}, Row{"brains/01", "brains/04", 0.837},
                         Row{"brains/03", "brains/04", 0.812}}) {
    const Timed run(Scan(row.fixed), Scan(row.moving), 5);
    table.Faster("Deformable " + row.moving + " onto " + row.fixed, run.milliseconds, "ms", {"FireANTs", 1100, false},
                 10,
                 run.result.backend == Backend::Cuda
                     ? std::optional(UploadFloor(Scan(row.fixed).view(), Scan(row.moving).view()))
                     : std::nullopt);
    table.AtLeast("  Dice", dice(row, run.result), "", row.dice);
    CheckSound(table, run.result);
    table.AtMost("  peak device memory", run.gigabytes, "GB", 0.8);
    for (const auto& [phase, seconds] : run.result.seconds) {
      table.Note("  phase " + phase, 1000 * seconds, "ms");
    }
    const Timed spline(Scan(row.fixed), Scan(row.moving), 1, TransformModel::BSpline);
    table.Note("  as a B-spline", spline.milliseconds, "ms");
    table.Note("    Dice", dice(row, spline.result), "");
    table.Note("    least Jacobian", spline.result.deformation->leastJacobian, "");
  }
  double mean = 0;
  for (const auto& [fixed, moving] : {std::pair("1", "3"), std::pair("1", "4"), std::pair("3", "4")}) {
    const Row row{Concat("hippocampus/00", fixed), Concat("hippocampus/00", moving), 0};
    const double overlap = dice(row, Timed(Scan(row.fixed), Scan(row.moving), 1).result);
    table.Note("Dice, " + row.moving + " onto " + row.fixed, overlap, "");
    mean += overlap / 3;
  }
  table.AtLeast("Hippocampi, mean Dice", mean, "", 0.785);

  const CommandRun command(DataPath("brains/01.nii.gz"), DataPath("brains/03.nii.gz"), 3);
  table.AtMost("The command on brains, files in and out", command.seconds, "s", 3);
}

void BenchmarkFiles(Table& table) {
  const TemporaryFolder folder;
  const auto scan = [&](const std::string& name, double spacing) {
    const std::string given = DataPath("pairs/brain/" + name);
    if (spacing != 1) {
      RunCommand({"resample", given, "--spacing", Concat(spacing), "-o", folder / name});
    }
    return spacing == 1 ? given : folder / name;
  };
  const auto at = [&](double spacing, int rounds) {
    return CommandRun(scan("s0455.nii.gz", spacing), scan("s0456.nii.gz", spacing), rounds);
  };
  const CommandRun plain = at(1, 5);
  table.AtMost("The command on pairs/brain, files in and out", plain.seconds, "s", 0.55);
  table.AtMost("  transform.h5", plain.transformMebibytes, "MiB", 42);
  table.AtMost("  inverse.h5", plain.inverseMebibytes, "MiB", 42);
  table.AtMost("The same at 0.5 mm", at(0.5, 3).seconds, "s", 1.6);
  const CommandRun tenfold = at(std::cbrt(0.1), 1);
  table.AtMost("The same at ten times the voxels, time", tenfold.seconds / plain.seconds, "x", 12);
  table.AtMost("  transform.h5", tenfold.transformMebibytes / plain.transformMebibytes, "x", 12);
}

// The affine map that takes `from` nearest to `to`, by least squares.
Affine BestAffine(const std::vector<Vec3>& from, const std::vector<Vec3>& to) {
  const auto centre = [](const std::vector<Vec3>& points) {
    return (1 / static_cast<double>(points.size())) * std::accumulate(points.begin(), points.end(), Vec3{});
  };
  const Vec3 fromCentre = centre(from);
  const Vec3 toCentre = centre(to);
  Mat3 own = 0 * Mat3{};
  Mat3 cross = own;
  for (std::size_t i = 0; i < from.size(); ++i) {
    for (int row = 0; row < 3; ++row) {
      own[row] = own[row] + (from[i][row] - fromCentre[row]) * (from[i] - fromCentre);
      cross[row] = cross[row] + (to[i][row] - toCentre[row]) * (from[i] - fromCentre);
    }
  }
  return AboutCentre(cross * Inverse(own), fromCentre, toCentre - fromCentre);
}

void RecoverWarps(Table& table, const std::string& name, const io::Image& fixed, const io::Image& moving,
                  const std::vector<Vec3>& points, double bias, double noise, double limit) {
  RegistrationSettings settings;
  settings.transform = TransformModel::Deformable;
  for (unsigned seed = 1; seed <= 5; ++seed) {
    Random random(seed);
    const Waves waves(random, 60, 5);
    const std::vector<Vec3> truth = waves.Origins(points);
    const RegistrationResult result =
        Register({fixed.view(), Rescan(moving.view(), waves, bias, noise, random).view()}, settings);
    const Distances before(TransformPoints(BestAffine(points, truth), points), truth);
    const Distances after(TransformPoints(result.chain, points), truth);
    table.AtMost(
        Concat(name, ", warp ", seed, ", by ", result.settings.metric, result.verdict.Doubtful() ? ", doubtful" : ""),
        after.mean, "mm", limit);
    table.Note("  95th percentile", after.percentile95, "mm");
    table.AtLeast("  mean after the best affine map", before.mean, "mm", 3);
    table.Note("  its 95th percentile", before.percentile95, "mm");
    CheckSound(table, result);
  }
}

void BenchmarkWarps(Table& table) {
  constexpr int kEveryNth = 41;
  const io::Image t1 = Scan("head/t1");
  RecoverWarps(table, "FLAIR onto T1", t1, Scan("head/flair"), BrightPoints(t1.view(), kEveryNth), 0, 0, 1.5);
  const io::Image colin = io::ReadImage({TemplatePath("ch2.nii.gz"), "Colin27, from the package mricron-data,"});
  const io::Image brain = io::ReadImage({TemplatePath("ch2bet.nii.gz")});
  RecoverWarps(table, "Colin27", colin, colin, BrightPoints(brain.view(), kEveryNth), 0.25, 0.05, 0.5);
}

void BenchmarkGrowth(Table& table) {
  const auto enlarged = [](const io::Image& image) {
    Index3 size = image.geometry.size;
    for (std::int64_t& length : size) {
      length = std::llround(static_cast<double>(length) * std::cbrt(10));
    }
    io::Image large(image.geometry.Resized(size), image.type());
    Resample(image.view(), large.mutableView(), {});
    return large;
  };
  const io::Image fixed = Scan("brains/01");
  const io::Image moving = Scan("brains/03");
  const Timed small(fixed, moving, 3);
  const Timed large(enlarged(fixed), enlarged(moving), 1);
  table.AtMost("Deformable at ten times the voxels, time", large.milliseconds / small.milliseconds, "x", 12);
  table.AtMost("  memory", large.gigabytes / small.gigabytes, "x", 12);
}

// Real pairs, stretched to the size of a fine whole-body CT. A field's margins grow with the motion at its faces.
void BenchmarkLarge(Table& table) {
  constexpr double kMostGigabytes = 7;
  const auto enlarged = [](const std::string& name) {
    const io::Image image = Scan("pairs/" + name);
    io::Image large(image.geometry.Resized({512, 512, 600}), PixelType::Float32);
    ResampleSettings settings;
    settings.extrapolate = true;
    Resample(image.view(), large.mutableView(), settings);
    large.geometry.spacing = {{0.7, 0.7, 0.7}};
    return large;
  };
  for (const auto& [fixed, moving] :
       {std::pair("abdomen_ct/s09", "abdomen_ct/s18"), std::pair("lung/baseline", "lung/followup")}) {
    const std::array images{enlarged(fixed), enlarged(moving)};
    io::Image warped(images[0].geometry, PixelType::Float32);
    std::vector<std::vector<Vec3>> moved;
    for (const double limit : {0.0, kMostGigabytes}) {
      ReleaseDeviceMemory();
      SetDeviceMemoryLimit(static_cast<std::size_t>(1e9 * limit));
      Stopwatch stopwatch;
      const RegistrationResult result =
          Register({images[0].view(), images[1].view()}, {TransformModel::Deformable}, warped.mutableView());
      table.Note(Concat(fixed, " at 512 x 512 x 600, ", limit > 0 ? "with" : "without", " a limit"), stopwatch.Lap(),
                 "s");
      const double peak = static_cast<double>(QueryDeviceMemory().peakBytes) / 1e9;
      limit > 0 ? table.AtMost("  peak device memory", peak, "GB", limit)
                : table.Note("  peak device memory", peak, "GB");
      SetDeviceMemoryLimit(0);
      moved.push_back(TransformPoints(result.chain, BrightPoints(images[0].view(), 10007)));
    }
    table.AtMost("  the most that the limit moves a point", Distances(moved[0], moved[1]).largest / 0.7, "voxel", 0.02);
  }
}

const BenchmarkGroup large("large", BenchmarkLarge);
const BenchmarkGroup subjects("deformable", BenchmarkSubjects);
const BenchmarkGroup files("files", BenchmarkFiles);
const BenchmarkGroup warps("warps", BenchmarkWarps);
const BenchmarkGroup growth("growth", BenchmarkGrowth);

}  // namespace
}  // namespace cudafilters::deformable_benchmark
