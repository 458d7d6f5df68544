#pragma once

#include "cli/commands.h"
#include "io/images_ahead.h"
#include "io/point_list.h"

namespace cudafilters::cli {

/// Everything that `register` reads.
struct RegisterInputs {
  struct ChannelImages {
    io::Image fixed;
    io::Image moving;
    double weight;
  };

  /// Throws `InputError`.
  explicit RegisterInputs(const RegisterOptions& options)
      : RegisterInputs(options, io::ImagesAhead({options.fixed, options.moving})) {}

  ImagePair Pair() const;
  /// An image for `moving` on the grid of `fixed`.
  io::Image NewWarped() const;
  /// The files that were read.
  std::vector<std::string> Paths() const;

  io::Image fixed;
  io::Image moving;
  std::optional<io::Image> fixedMask;
  std::optional<io::Image> movingMask;
  std::vector<ChannelImages> channels;
  std::optional<ChannelImages> guideLabels;
  std::vector<Landmark> landmarks;
  std::vector<io::Image> labels;
  std::vector<io::PointList> points;
  std::vector<std::string> otherFiles;  ///< Those of the initial transform and the landmarks.
  RegistrationSettings settings;

 private:
  RegisterInputs(const RegisterOptions& options, io::ImagesAhead pair);
};

}  // namespace cudafilters::cli
