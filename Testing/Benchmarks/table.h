#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cudafilters {

struct Peer {
  std::string name;
  double value;
  bool measured;  ///< In this run. Otherwise the value is a stated baseline, from an H200 with 16 cores.
};

/// The time that a job's unavoidable traffic or arithmetic takes at this machine's measured rates.
struct Floor {
  double milliseconds;
  std::string limit;  ///< What sets it.
};

inline double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Prints each figure as it arrives, and keeps it. An indented name belongs to the row above.
class Table {
 public:
  void StartGroup(const std::string& name) { group_ = name; }

  void Note(const std::string& name, double value, const char* unit);
  void AtMost(const std::string& name, double value, const char* unit, double limit,
              const std::optional<Floor>& floor = {});
  void AtLeast(const std::string& name, double value, const char* unit, double limit);
  void Faster(const std::string& name, double value, const char* unit, const Peer& peer, double ratio,
              const std::optional<Floor>& floor = {});

  int ShortRows() const;
  void WriteJson(const std::string& machine, const std::filesystem::path& path) const;

 private:
  struct Target {
    const char* kind;
    double value;
    bool met;
  };
  struct Row {
    std::string group;
    std::string name;
    double value;
    std::string unit;
    std::optional<Target> target{};
    std::optional<Peer> peer{};
    std::optional<Floor> floor{};
  };

  void Add(const Row& row);

  std::string group_;
  std::vector<Row> rows_;
};

}  // namespace cudafilters
