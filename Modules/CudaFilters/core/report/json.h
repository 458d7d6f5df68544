#pragma once

#include <nlohmann/json.hpp>

#include "core/base/affine.h"
#include "core/report/phases.h"

// The parts that reports have in common. Only core's sources include this.

namespace cudafilters::report {

using Json = nlohmann::ordered_json;

/// The first `dimension` entries.
template <class Entries>
Json ListOf(const Entries& entries, int dimension) {
  Json list = Json::array();
  for (int axis = 0; axis < dimension; ++axis) {
    list.push_back(entries[axis]);
  }
  return list;
}

inline Json RowsOf(const Mat3& matrix, int dimension) {
  Json rows = Json::array();
  for (int row = 0; row < dimension; ++row) {
    rows.push_back(ListOf(matrix[row], dimension));
  }
  return rows;
}

inline Json ToJson(const Affine& map, int dimension) {
  return {{"matrix", RowsOf(map.linear, dimension)}, {"offset", ListOf(map.offset, dimension)}};
}

inline Json VerdictJson(const std::vector<std::string>& doubts, const Json& evidence) {
  return {{"status", doubts.empty() ? "aligned" : "doubtful"},
          {"doubtful", !doubts.empty()},
          {"reasons", doubts},
          {"evidence", evidence}};
}

/// `aligned` is the sentence for no doubts, without its full stop.
inline std::string VerdictSentence(const std::vector<std::string>& doubts, const std::string& aligned) {
  std::string sentence = doubts.empty() ? aligned : "The alignment is doubtful";
  for (const std::string& doubt : doubts) {
    sentence += (&doubt == &doubts.front() ? ": " : "; ") + doubt;
  }
  return sentence + ".";
}

/// Each phase's time, and their total.
inline Json SecondsJson(const PhaseSeconds& phases) {
  Json seconds;
  double total = 0;
  for (const auto& [phase, time] : phases) {
    seconds[phase] = time;
    total += time;
  }
  seconds["total"] = total;
  return seconds;
}

inline std::string ToText(const Json& report) {
  // A path need not be UTF-8.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cudafilters::report
