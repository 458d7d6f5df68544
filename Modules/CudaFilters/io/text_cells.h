#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudafilters::io {

using Cells = std::vector<std::string>;

/// A line of a text file, or several if a quoted cell spans them.
struct Record {
  std::int64_t line;  ///< Counted from 1.
  std::string text;
  bool ended = true;  ///< Whether a line end follows it.
};

/// The records of a file, without those that hold only blanks and separators.
std::vector<Record> ReadRecords(const std::string& path, const std::string& subject);

std::string_view Trimmed(std::string_view text);

/// How a table is spelled.
struct Dialect {
  char separator = ',';  ///< A space stands for any run of blanks.
  bool decimalComma = false;

  /// The cells, without their quotes and the blanks around them.
  Cells Split(std::string_view record) const;
  /// One line, with quotes where they are needed.
  std::string Join(const Cells& cells) const;
  /// The number that all of `cell` spells, which may be NaN or infinite.
  std::optional<double> Parse(std::string cell) const;
  /// The shortest spelling that reads back as `value`.
  std::string Spell(double value) const;
  /// `cell`, with an apostrophe before it if a spreadsheet would take it for a formula.
  std::string AsText(const std::string& cell) const;
};

/// Throws `InputError` if the last row lacks its line end, and its last number has fewer decimals than those above it.
void RefuseCutNumber(const std::vector<Record>& rows, const Dialect& dialect, const std::string& subject);
[[noreturn]] void RefuseUnendedLine(std::int64_t line, const std::string& subject);

/// Commas for ".csv", tabs for ".tsv", and otherwise spaces.
Dialect DialectOf(const std::string& extension);

}  // namespace cudafilters::io
