#pragma once

#include <filesystem>
#include <fstream>

#include "io/text_cells.h"

namespace cudafilters::cli {

/// A CSV file with a row for each pair of sets or labels.
class PairTable {
 public:
  /// `noun` heads the first two columns, as in "set_a".
  PairTable(const std::filesystem::path& path, const std::string& noun) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_.open(path, std::ios::binary);
    file_ << dialect_.Join({noun + "_a", noun + "_b", "intersection", "dice", "jaccard"});
  }

  void Add(const std::string& first, const std::string& second, std::uint64_t shared, double dice, double jaccard) {
    file_ << dialect_.Join({dialect_.AsText(first), dialect_.AsText(second), std::to_string(shared),
                            dialect_.Spell(dice), dialect_.Spell(jaccard)});
  }

  void Close() { file_.close(); }

 private:
  io::Dialect dialect_;
  std::ofstream file_;
};

}  // namespace cudafilters::cli
