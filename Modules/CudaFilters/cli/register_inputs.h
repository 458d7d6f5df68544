#pragma once

#include "cli/commands.h"
#include "cli/files/point_list.h"

namespace cudafilters::cli {

/// Everything that `register` reads.
struct RegisterInputs {
  struct ChannelImages {
    Image fixed;
    Image moving;
    double weight;
  };

  /// Throws `InputError`.
  explicit RegisterInputs(const RegisterOptions& options);

  ImagePair Pair() const;
  /// The files that were read.
  std::vector<std::string> Paths() const;

  Image fixed;
  Image moving;
  std::optional<Image> fixedMask;
  std::optional<Image> movingMask;
  std::vector<ChannelImages> channels;
  std::vector<Image> labels;
  std::vector<PointList> points;
  std::string initial;
  RegistrationSettings settings;
};

}  // namespace cudafilters::cli
