#pragma once

#include <string>

#include "core/motion/stabilize.h"

namespace cudafilters {

constexpr int kMotionReportVersion = 1;

// Documentation/stabilize.md describes the fields and the columns.

/// The text of report.json.
std::string ReportJson(const StabilizeResult& result);

/// The text of motion.tsv.
std::string MotionTable(const StabilizeResult& result);

/// Each volume's transform.
std::vector<Affine> PosesOf(const StabilizeResult& result);

/// The verdict as one sentence, which names the first few doubtful volumes.
std::string Describe(const StabilizeResult& result);

struct DisplacementSummary {
  double mean = 0;  ///< Over every volume but the first.
  double largest = 0;
  std::int64_t largestAt = 0;
};

DisplacementSummary SummarizeDisplacement(const StabilizeResult& result);

}  // namespace cudafilters
