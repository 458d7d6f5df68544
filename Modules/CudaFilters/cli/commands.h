#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "cli/exit_status.h"
#include "core/convolution/convolution.h"
#include "core/registration/registration.h"
#include "core/resampling/resample.h"
#include "io/image_reader.h"
#include "io/transform_file.h"

namespace cudafilters::cli {

struct RegisterOptions {
  io::ImageSource fixed{"", "The fixed image", std::nullopt, "--fixed-volume"};
  io::ImageSource moving{"", "The moving image", std::nullopt, "--moving-volume"};
  std::optional<std::string> fixedMask;
  std::optional<std::string> movingMask;
  std::string initial = "search";                                      ///< "search", "header", or a transform file.
  std::vector<std::tuple<std::string, std::string, double>> channels;  ///< Fixed, moving and weight.
  std::optional<std::pair<std::string, std::string>> landmarks;        ///< Fixed and moving,
  std::optional<std::pair<std::string, std::string>> guideLabels;      ///< and likewise.
  std::vector<std::string> labels;  ///< In the moving image's space, as are the points.
  std::vector<std::string> points;
  bool jacobian = false;
  bool ants = false;
  std::string output;
  RegistrationSettings settings;
  Backend backend = Backend::Auto;
};

ExitStatus RunRegister(const RegisterOptions& options);

/// What the commands that turn one image into another share.
struct FilterOptions {
  std::string input;
  std::string output;
  std::optional<PixelType> outputType;
  Backend backend = Backend::Auto;
};

struct ResampleOptions : FilterOptions {
  std::optional<std::string> reference;
  std::vector<double> spacing;
  std::vector<io::TransformFile> transforms;  ///< The first acts first on a point of the output.
  std::optional<Interpolation> interpolation;
  std::optional<double> fill;
};

struct ConvolveOptions : FilterOptions {
  std::string kernel;
  ConvolutionSettings settings;
};

struct SmoothOptions : FilterOptions {
  double sigma = 0;
};

ExitStatus RunResample(const ResampleOptions& options);
ExitStatus RunConvolve(const ConvolveOptions& options);
ExitStatus RunSmooth(const SmoothOptions& options);

struct HistogramOptions {
  std::vector<std::string> images;  ///< One or two.
  std::optional<std::int64_t> volume;
  std::optional<std::string> mask;
  std::int64_t bins = 0;
  std::vector<double> range;  ///< Empty, a pair for both images, or a pair for each.
  std::string output;
  std::optional<std::string> plot;
  Backend backend = Backend::Auto;
};

ExitStatus RunHistogram(const HistogramOptions& options);

/// Prints the version, and what each back end would run on.
ExitStatus RunInfo(Backend backend);

/// Parses the arguments, and runs the command that they name.
ExitStatus RunCommandLine(int argc, char** argv);

}  // namespace cudafilters::cli
