#pragma once

#include <string>

#include "core/pose/motion_summary.h"
#include "core/registration/registration.h"

namespace cudafilters {

constexpr int kReportVersion = 1;

/// The text of report.json. Documentation/report.md describes its fields.
std::string ReportJson(const RegistrationResult& result);

/// The verdict as one sentence.
std::string Describe(const Verdict& verdict);

/// A sentence that names the landmarks that were passed over, or nothing.
std::string DescribeStrays(const RegistrationResult& result);

}  // namespace cudafilters
