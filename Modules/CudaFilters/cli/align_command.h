#pragma once

#include "cli/point_commands.h"
#include "io/point_list.h"

namespace cudafilters::cli {

/// Everything that `align` reads.
struct AlignInputs {
  struct Side {
    Side(const std::string& path, const char* role, const std::optional<std::string>& covariance,
         const std::optional<std::int64_t>& label);

    /// Narrows the view to these points, in this order.
    void Select(const std::vector<std::size_t>& indices);

    io::PointList set;
    std::vector<Vec3> selected;
    PointSetView view;
  };

  /// Throws `InputError`.
  explicit AlignInputs(const AlignOptions& options);

  Side fixed;
  Side moving;
  AlignmentSettings settings;
};

/// The motion, the fit and the back end, as one sentence.
std::string Summary(const AlignmentResult& result);

}  // namespace cudafilters::cli
