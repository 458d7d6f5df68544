#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace cudafilters {

struct Peer {
  std::string name;
  double value;
  bool measured;  ///< In this run. Otherwise the value is a stated baseline, from an H200 with 16 cores.
};

inline double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Prints each figure as it arrives.
class Table {
 public:
  static void Note(const std::string& name, double value, const char* unit) {
    std::printf("%-50s %9.4g %-3s\n", name.c_str(), value, unit);
  }

  void AtMost(const std::string& name, double value, const char* unit, double limit) {
    Bounded(name, value, unit, limit, value <= limit);
  }

  void AtLeast(const std::string& name, double value, const char* unit, double limit) {
    Bounded(name, value, unit, limit, value >= limit);
  }

  void Faster(const std::string& name, double value, const char* unit, const Peer& peer, double ratio) {
    std::printf("%-50s %9.4g %-3s %-10s %9.4g %-3s %-10s ratio %7.1fx  target %5.4g x   %s\n", name.c_str(), value,
                unit, peer.name.c_str(), peer.value, unit, peer.measured ? "(measured)" : "(stated)",
                peer.value / value, ratio, Judge(peer.value >= ratio * value));
  }

  int shortRows() const { return shortRows_; }

 private:
  void Bounded(const std::string& name, double value, const char* unit, double limit, bool met) {
    std::printf("%-50s %9.4g %-3s %50s target %5.4g %-3s %s\n", name.c_str(), value, unit, "", limit, unit, Judge(met));
  }

  const char* Judge(bool met) {
    shortRows_ += met ? 0 : 1;
    return met ? "met" : "SHORT";
  }

  int shortRows_ = 0;
};

}  // namespace cudafilters
