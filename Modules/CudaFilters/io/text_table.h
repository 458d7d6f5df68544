#pragma once

#include "io/text_cells.h"

namespace cudafilters::io {

/// A file with a row of numbers on each line, and perhaps a title, comments, a header and columns of text.
struct TextTable {
  /// Finds the dialect and the header. Throws `InputError` if there are no rows.
  TextTable(const std::string& path, const std::string& opening);
  TextTable(std::vector<Record> records, std::string opening);

  /// The cells of a row. Throws `InputError` if it is ragged.
  Cells CellsOf(const Record& row) const;
  /// Throws `InputError` unless the cell is a finite number.
  double NumberAt(const Record& row, const Cells& cells, std::size_t column) const;
  /// The values in `columns`, row by row.
  std::vector<double> Numbers(const std::vector<std::size_t>& columns) const;
  /// The columns that hold numbers, except those whose heading says that they name the row.
  std::vector<std::size_t> NumberColumns() const;
  /// The column that names the rows, if any does.
  std::optional<std::size_t> LabelColumn() const;
  /// The rows' names, or nothing.
  Cells Labels() const;

  std::string subject;  ///< Opens error messages.
  Dialect dialect;
  Cells comments;  ///< The lines before the rows that start with #.
  Cells header;    ///< Empty, or as wide as the table.
  bool headerIsComment = false;
  std::vector<Record> rows;
  std::size_t width = 0;
};

}  // namespace cudafilters::io
