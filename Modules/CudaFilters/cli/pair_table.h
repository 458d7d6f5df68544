#pragma once

#include <filesystem>
#include <fstream>

#include "io/text_cells.h"

namespace cudafilters::cli {

/// A CSV file with a row for each pair of sets or labels.
class PairTable {
 public:
  /// `noun` heads the first two columns, as in "set_a". `more` are further columns.
  PairTable(const std::filesystem::path& path, const std::string& noun, io::Cells more = {}) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_.open(path, std::ios::binary);
    more.insert(more.begin(), {noun + "_a", noun + "_b", "intersection", "dice", "jaccard"});
    file_ << dialect_.Join(more);
  }

  void Add(const std::string& first, const std::string& second, std::uint64_t shared, double dice, double jaccard,
           std::initializer_list<std::optional<double>> more = {}) {
    io::Cells cells{dialect_.AsText(first), dialect_.AsText(second), std::to_string(shared), dialect_.Spell(dice),
                    dialect_.Spell(jaccard)};
    for (const std::optional<double>& value : more) {
      cells.push_back(value ? dialect_.Spell(*value) : "");
    }
    file_ << dialect_.Join(cells);
  }

  void Close() { file_.close(); }

 private:
  io::Dialect dialect_;
  std::ofstream file_;
};

}  // namespace cudafilters::cli
