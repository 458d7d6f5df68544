#include "Testing/Benchmarks/peers.h"

#include "Testing/Support/shell.h"
#include "core/base/error.h"
#include "io/image_writer.h"
#include "io/transform_file.h"

namespace cudafilters {
namespace {

std::optional<double> SecondsOf(const std::vector<std::string>& words) {
  constexpr int kNotFound = 127;
  const Outcome outcome = Execute(words);
  if (outcome.status != 0 && outcome.status != kNotFound) {
    throw Error(Concat("A peer failed with status ", outcome.status, ": ", outcome.out, outcome.err));
  }
  return outcome.status == 0 ? std::optional(outcome.seconds) : std::nullopt;
}

struct AntsStage {
  const char* transform;
  const char* sampling;
  const char* iterations;
  const char* shrinks;
  const char* sigmas;
};

constexpr AntsStage kAntsRigid{"Rigid[0.1]", ",Regular,0.25", "1000x500x250x0", "12x8x4x2", "4x3x2x1vox"};
constexpr AntsStage kAntsSyN{"SyN[0.1,3,0]", "", "100x100x70x50x0", "10x6x4x2x1", "5x3x2x1x0vox"};

std::optional<double> RunAntsStages(const std::string& fixed, const std::string& moving, int threads,
                                    const std::vector<AntsStage>& stages, const std::string& prefix) {
  const std::string images = fixed + "," + moving;
  std::vector<std::string> words{Concat("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=", threads), "antsRegistration"};
  words.insert(words.end(), {"-d", "3", "-o", prefix, "-w", "[0.005,0.995]", "-r", "[" + images + ",1]"});
  for (const AntsStage& stage : stages) {
    words.insert(words.end(), {"-t", stage.transform, "-m", Concat("MI[", images, ",1,32", stage.sampling, "]"), "-c",
                               Concat("[", stage.iterations, ",1e-6,10]"), "-f", stage.shrinks, "-s", stage.sigmas});
  }
  return SecondsOf(words);
}

std::istringstream ValuesAfter(const std::string& text, const std::string& key) {
  return std::istringstream(text.substr(text.find("(" + key + " ") + key.size() + 1));
}

Vec3 ReadVec3(std::istream& stream) {
  Vec3 values;
  stream >> values[0] >> values[1] >> values[2];
  return values;
}

}  // namespace

Outcome RunCupy(const std::string& family, const std::string& row) {
  const auto folder = std::filesystem::path(CommandPath()).parent_path() / "peers";
  return Execute({"python3", folder / ("cupy_" + family + ".py"), row});
}

std::string TemplatePath(const std::string& name) {
  const char* const given = std::getenv("CUDAFILTERS_TEMPLATES");
  return std::filesystem::path(given != nullptr ? given : "/usr/share/mricron/templates") / name;
}

std::optional<CommandRun> RunAnts(const std::string& fixed, const std::string& moving, int threads) {
  const TemporaryFolder folder;
  const std::optional<double> seconds = RunAntsStages(fixed, moving, threads, {kAntsRigid}, folder / "ants");
  if (!seconds) {
    return std::nullopt;
  }
  return CommandRun{*seconds, io::ReadLinearTransform(folder / "ants0GenericAffine.mat", 3, "The ANTs transform")};
}

std::optional<TransformChain> RunAntsSyN(const std::string& fixed, const std::string& moving) {
  const TemporaryFolder folder;
  AntsStage affine = kAntsRigid;
  affine.transform = "Affine[0.1]";
  if (!RunAntsStages(fixed, moving, ResolveThreads(0), {kAntsRigid, affine, kAntsSyN}, folder / "ants")) {
    return std::nullopt;
  }
  return io::ReadTransforms({{folder / "ants1Warp.nii.gz", false}, {folder / "ants0GenericAffine.mat", false}}, 3);
}

std::optional<CommandRun> RunElastix(const std::string& fixed, const std::string& moving, int threads) {
  const TemporaryFolder folder;
  io::WriteText(R"((Registration "MultiResolutionRegistration")
(FixedImagePyramid "FixedSmoothingImagePyramid")
(MovingImagePyramid "MovingSmoothingImagePyramid")
(NumberOfResolutions 4)
(Transform "EulerTransform")
(AutomaticScalesEstimation "true")
(AutomaticTransformInitialization "true")
(UseDirectionCosines "true")
(Metric "AdvancedMattesMutualInformation")
(Optimizer "AdaptiveStochasticGradientDescent")
(AutomaticParameterEstimation "true")
(MaximumNumberOfIterations 256)
(ImageSampler "RandomCoordinate")
(NumberOfSpatialSamples 2048)
(NewSamplesEveryIteration "true")
(Interpolator "LinearInterpolator")
(Resampler "DefaultResampler")
(ResampleInterpolator "FinalBSplineInterpolator")
(FinalBSplineInterpolationOrder 1)
(ResultImageFormat "nii.gz")
)",
                folder / "rigid.txt");
  const std::optional<double> seconds = SecondsOf({"elastix", "-f", fixed, "-m", moving, "-p", folder / "rigid.txt",
                                                   "-out", folder / "", "-threads", std::to_string(threads)});
  if (!seconds) {
    return std::nullopt;
  }
  const std::string text = ReadText(folder / "TransformParameters.0.txt");
  std::istringstream parameters = ValuesAfter(text, "TransformParameters");
  std::istringstream centre = ValuesAfter(text, "CenterOfRotationPoint");
  const Vec3 a = ReadVec3(parameters);
  const Mat3 rotation = Rotation({{0, 0, 1}}, a[2]) * Rotation({{1, 0, 0}}, a[0]) * Rotation({{0, 1, 0}}, a[1]);
  return CommandRun{*seconds, AboutCentre(rotation, ReadVec3(centre), ReadVec3(parameters))};
}

}  // namespace cudafilters
