#include <cstring>
#include <iterator>
#include <map>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/scenes.h"
#include "Testing/Support/shell.h"
#include "core/base/launch.h"
#include "core/base/quasi_random.h"
#include "core/convolution/gaussian.h"
#include "core/memory/device_memory.h"
#include "core/motion/stabilize.h"
#include "io/image_reader.h"
#include "io/image_writer.h"

namespace cudafilters::stabilize_benchmark {
namespace {

constexpr std::int64_t kPeerVolumes = 6;

io::Image NewSeries(const Geometry& grid, std::int64_t volumes) {
  return {grid, PixelType::Int16, {1, io::PixelKind::Scalar, {{volumes, 2, 0}}}};
}

// The T1 head at 96 × 96 × 60. After the first volume it turns by up to 0.6 degrees and shifts by up to 1 mm, and it
// fades by 1% in 100 volumes. The noise is Rician, with a sigma of about 5% of the brain's brightness.
struct MovingHead {
  explicit MovingHead(std::int64_t volumes, bool jumps = false) : series(NewSeries({}, 1)) {
    constexpr double kNoise = 15;
    const io::Image t1 = io::ReadImage({DataPath("head/t1.nii.gz")});
    io::Image smooth(t1.geometry, PixelType::Float32);
    SmoothGaussian(t1.view(), smooth.mutableView(), 0.8);
    Geometry grid = t1.geometry.Resized({96, 96, 64});
    grid.origin = grid.IndexToPhysical()({{0, 0, 2}});
    grid.size[2] = 60;
    series = NewSeries(grid, volumes);
    std::vector<float> clean(grid.Voxels());
    Random random(1);
    for (std::int64_t volume = 0; volume < volumes; ++volume) {
      const double degrees = jumps ? 10 : random.Uniform(0, 0.6);
      const double distance = jumps ? 10 : random.Uniform(0, 1);
      poses.push_back(volume == 0 ? Affine{} : random.Pose(degrees, distance, grid.Centre()));
      Resample(smooth.view(), MutableViewOf(clean.data(), grid), {Inverse(poses.back()), Interpolation::BSpline});
      const MutablePixels pixels = series.mutableView(volume).pixels;
      ForEachVoxel(Host{ResolveThreads(0)}, grid.size, [&](const Index3& voxel) {
        const std::int64_t offset = Offset(voxel, pixels.strides);
        const Vec3 uniform = HashedPoint(volume * grid.Voxels() + offset);
        const double radius = kNoise * std::sqrt(-2 * std::log(1 - uniform[0]));
        const double signal = clean[offset] * (1 - 1e-4 * static_cast<double>(volume));
        pixels.Store(voxel,
                     std::sqrt(signal * (signal + 2 * radius * std::cos(2 * kPi * uniform[1])) + radius * radius));
      });
    }
  }

  double Error(std::int64_t volume, const Affine& found) const {
    return MeanDistance(series.view(), found, poses[volume]);
  }

  std::vector<double> Errors(const StabilizeResult& result) const {
    std::vector<double> errors(poses.size());
    ParallelFor(Host{ResolveThreads(0)}, static_cast<std::int64_t>(poses.size()),
                [&](std::int64_t volume) { errors[volume] = Error(volume, result.volumes[volume].transform); });
    std::sort(errors.begin(), errors.end());
    return errors;
  }

  io::Image series;
  std::vector<Affine> poses;
};

// Runs antsMotionCorr on the first few volumes, if it is on PATH. Its table has two metric values and then the
// parameters of an Euler3DTransform about the origin.
void TimeAnts(Table& table, const MovingHead& head) {
  const TemporaryFolder folder;
  io::Image few = NewSeries(head.series.geometry, kPeerVolumes);
  std::memcpy(few.data(), head.series.data(), few.size());
  io::WriteImage(few, folder / "few.nii");
  few.layout.series.clear();
  io::WriteImage(few, folder / "first.nii");
  const int threads = ResolveThreads(0);
  const Outcome outcome = Execute({Concat("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=", threads),
                                   "antsMotionCorr",
                                   "-d",
                                   "3",
                                   "-o",
                                   Concat("[", folder / "ants", ",", folder / "ants.nii", "]"),
                                   "-m",
                                   Concat("MI[", folder / "first.nii", ",", folder / "few.nii", ",1,32,Regular,0.2]"),
                                   "-t",
                                   "Rigid[0.1]",
                                   "-i",
                                   "15x3",
                                   "-s",
                                   "1x0",
                                   "-f",
                                   "2x1",
                                   "-u",
                                   "1",
                                   "-e",
                                   "1",
                                   "--random-seed",
                                   "1"});
  if (outcome.status != 0) {
    return;
  }
  std::istringstream rows(ReadText(folder / "antsMOCOparams.csv"));
  std::string line;
  std::getline(rows, line);
  double worst = 0;
  for (std::int64_t volume = 0; volume < kPeerVolumes && std::getline(rows, line); ++volume) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream row(line);
    const std::vector<double> p{std::istream_iterator<double>(row), {}};
    const Mat3 turn = Rotation({{0, 0, 1}}, p.at(4)) * Rotation({{1, 0, 0}}, p[2]) * Rotation({{0, 1, 0}}, p[3]);
    worst = std::max(worst, head.Error(volume, {turn, {{p[5], p[6], p.at(7)}}}));
  }
  table.Note(Concat("antsMotionCorr, ", threads, " threads, for each of ", kPeerVolumes, " volumes"),
             outcome.seconds / kPeerVolumes, "s");
  table.Note("  worst pose", worst, "mm");
}

void BenchmarkStabilize(Table& table) {
  const bool onGpu = ResolveBackend(Backend::Auto) == Backend::Cuda;
  const std::int64_t volumes = onGpu ? 300 : 30;
  const MovingHead head(volumes);
  StabilizeResult result;
  std::map<std::string, std::vector<double>> phases;
  ReleaseDeviceMemory();
  const double seconds =
      1e-3 * Milliseconds(onGpu ? 5 : 1, [&] {
        io::Image corrected = NewSeries(head.series.geometry, volumes);
        result = Stabilize(SeriesOf(head.series.view(), volumes), {0}, SeriesOf(corrected.mutableView(), volumes));
        for (const auto& [phase, time] : result.seconds) {
          phases[phase].push_back(time);
        }
      });
  const std::string name = Concat("Stabilize ", volumes, " volumes of 96x96x60");
  if (onGpu) {
    table.AtMost(name, seconds, "s", 2);
    table.Note("  peak device memory", static_cast<double>(QueryDeviceMemory().peakBytes) / 1e9, "GB");
  } else {
    table.Note(name, seconds, "s");
  }
  for (const auto& [phase, times] : phases) {
    table.Note("  phase " + phase, Median(times), "s");
  }
  const std::vector<double> errors = head.Errors(result);
  table.AtMost("  worst pose", errors.back(), "mm", 0.1);
  table.Note("  median pose", Median(errors), "mm");
  table.AtMost("  doubtful volumes", static_cast<double>(result.DoubtfulVolumes().size()), "", 0);
  const MovingHead jumping(volumes / 3, true);
  result = Stabilize(SeriesOf(jumping.series.view(), volumes / 3), {0});
  table.Note(Concat("Worst of ", volumes / 3, " poses at 10 mm and 10 degrees"), jumping.Errors(result).back(), "mm");
  table.Note("  doubtful volumes", static_cast<double>(result.DoubtfulVolumes().size()), "");
  table.Note("  phase search", result.seconds.back().second, "s");

  const TemporaryFolder folder;
  io::WriteImage(head.series, folder / "series.nii");
  // The first run's output is the second's compressed input.
  for (const char* input : {"series.nii", "nii/corrected.nii.gz"}) {
    const std::string extension = std::filesystem::path(input).extension().string().substr(1);
    const Outcome outcome =
        Execute({CommandPath(), "stabilize", folder / input, "-o", folder / extension, "--reference", "0"});
    if (outcome.status != 0) {
      throw Error(outcome.err);
    }
    table.Note("The command, from a ." + extension + " file", outcome.seconds, "s");
  }
  TimeAnts(table, head);
}

const BenchmarkGroup stabilize("stabilize", BenchmarkStabilize);

}  // namespace
}  // namespace cudafilters::stabilize_benchmark
