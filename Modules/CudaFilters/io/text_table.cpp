#include "io/text_table.h"

#include <cmath>

#include "core/base/names.h"
#include "core/formats/text.h"
#include "io/headings.h"

namespace cudafilters::io {
namespace {

// The layout is judged from this many rows.
constexpr std::size_t kSample = 100;

bool IsComment(const Record& record) {
  static const std::regex kSpreadsheetError("#(n/a|div/0|value|ref|name|num|null)[!?]?([,;\t].*)?");
  return Trimmed(record.text).substr(0, 1) == "#" && !Matches(record.text.substr(0, 20), kSpreadsheetError);
}

bool IsUnitsRow(const Cells& cells) {
  static const std::regex kOther(R"(-?|units?|\(.*\)|\[.*\])");
  return std::all_of(cells.begin(), cells.end(),
                     [](const std::string& cell) { return Matches(cell, kOther) || formats::Millimetres(cell); });
}

bool NamesRows(const std::string& heading) {
  static const std::regex kName(
      "(.*[ _])?(id|label|name)|(subject|patient|participant)(id|[ _]?(no\\.?|number))?|"
      "((point|row)[ _])?index|no\\.?|#|point|landmark|unnamed: 0");
  return Matches(heading, kName);
}

bool NamesAxes(const Cells& cells) {
  return !FindAxes(cells).columns.empty();
}

// Either decimal mark counts, so that a file that mixes them is refused by line and not misjudged.
bool LooksNumeric(const std::string& cell) {
  return Dialect{}.Parse(cell) || Dialect{';', true}.Parse(cell);
}

std::size_t CountNumbers(const Cells& cells) {
  return std::count_if(cells.begin(), cells.end(), LooksNumeric);
}

std::size_t Filled(const Cells& cells) {
  return std::find_if(cells.rbegin(), cells.rend(), [](const std::string& cell) { return !cell.empty(); }).base() -
         cells.begin();
}

// The commonest of `values`, and of those the first.
std::size_t Commonest(const std::vector<std::size_t>& values) {
  const auto count = [&](std::size_t value) { return std::count(values.begin(), values.end(), value); };
  return *std::max_element(values.begin(), values.end(), [&](auto a, auto b) { return count(a) < count(b); });
}

std::vector<Cells> Sample(const std::vector<Record>& rows, const Dialect& dialect) {
  std::vector<Cells> sample;
  for (std::size_t row = 0; row < std::min(rows.size(), kSample); ++row) {
    sample.push_back(dialect.Split(rows[row].text));
  }
  return sample;
}

// The numbers among a row's cells. Those within a name such as "Point 1" count too, or blanks would seem to split it
// best.
std::size_t CountNumbersWithin(const Cells& cells) {
  const std::size_t whole = CountNumbers(cells);
  std::size_t count = whole;
  for (const std::string& cell : cells) {
    const Cells words = whole > 1 ? Dialect{' '}.Split(cell) : Cells{};
    count += CountNumbers(words) < words.size() ? CountNumbers(words) : 0;
  }
  return count;
}

// The separator that yields the most numbers.
Dialect FindSeparator(const std::vector<Record>& rows) {
  Dialect best;
  std::size_t most = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    std::size_t numbers = 0;
    for (const Cells& cells : Sample(rows, {separator})) {
      numbers += separator == ' ' ? CountNumbers(cells) : CountNumbersWithin(cells);
    }
    if (numbers > most) {
      most = numbers;
      best = {separator};
    }
  }
  return best;
}

bool HasDecimalComma(const std::vector<Record>& rows, const Dialect& dialect) {
  const auto hasOne = [](const std::string& cell) { return cell.find(',') != std::string::npos && LooksNumeric(cell); };
  return dialect.separator != ',' && std::any_of(rows.begin(), rows.end(), [&](const Record& row) {
           const Cells cells = row.text.find(',') == std::string::npos ? Cells{} : dialect.Split(row.text);
           return std::any_of(cells.begin(), cells.end(), hasOne);
         });
}

// A unit that stands apart from its heading joins it, unless it changes nothing.
void AttachUnit(std::string& heading, const std::string& unit) {
  const std::string bracketed = unit[0] == '(' || unit[0] == '[' ? unit : "(" + unit + ")";
  if (LengthOfHeading(bracketed).value_or(1) != 1 && LengthOfHeading(heading).value_or(1) == 1) {
    heading += LengthOfWord(unit) ? "_" + unit : bracketed;
  }
}

// Moves the header and its units out of the rows, and drops the titles above it.
void TakeHeader(TextTable& table) {
  const std::vector<Cells> sample = Sample(table.rows, table.dialect);
  std::vector<std::size_t> counts;
  for (auto cells = sample.rbegin(); cells != sample.rend(); ++cells) {
    if (CountNumbers(*cells) > 0) {
      counts.push_back(CountNumbers(*cells));
    }
  }
  if (counts.empty()) {
    throw InputError(table.subject + " holds no points or other rows of numbers; check that it was saved whole.");
  }
  const std::size_t usual = Commonest(counts);
  std::size_t first = 0;
  bool named = false;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const Cells& cells = sample[row];
    if (CountNumbers(cells) >= usual) {
      break;
    }
    const bool units = !table.header.empty() && IsUnitsRow(cells);
    if (CountNumbers(cells) == 0 && (units || !named)) {
      first = row + 1;
      for (std::size_t column = 0; units && column < std::min(cells.size(), table.header.size()); ++column) {
        AttachUnit(table.header[column], cells[column]);
      }
      if (!units && (Filled(cells) >= usual || NamesAxes(cells))) {
        table.header = cells;
        named = NamesAxes(cells);
      }
    }
  }
  table.rows.erase(table.rows.begin(), table.rows.begin() + static_cast<std::ptrdiff_t>(first));
}

// pandas heads unnamed columns 0, 1, 2 and so on, perhaps after a blank for its index. It writes floats with a point.
bool StartsWithNumberedHeader(const TextTable& table) {
  const std::vector<Cells> sample = Sample(table.rows, table.dialect);
  const std::size_t first = sample[0][0].empty() ? 1 : 0;
  bool numbered = sample.size() > 3 && sample[0].size() > first + 1;
  bool floats = true;
  for (std::size_t column = first; numbered && column < sample[0].size(); ++column) {
    const std::size_t points = std::count_if(sample.begin() + 1, sample.end(), [&](const Cells& cells) {
      return column < cells.size() && cells[column].find('.') != std::string::npos;
    });
    numbered = sample[0][column] == Concat(column - first) && (points == 0 || points + 1 == sample.size());
    floats &= points > 0;
  }
  if (numbered && !floats && first == 0) {
    throw InputError(
        Concat(table.subject, " starts with '", Trimmed(table.rows[0].text),
               "', which may be data or the numbers of its columns; start it with headings, such as x,y,z."));
  }
  return numbered;
}

// NumPy writes its header as a comment, as it was typed.
void TakeHeaderFromComment(TextTable& table) {
  for (auto comment = table.comments.end(); comment != table.comments.begin();) {
    --comment;
    for (const Dialect& dialect : {table.dialect, Dialect{','}, Dialect{' '}}) {
      if (Cells cells = dialect.Split(Trimmed(*comment).substr(1)); cells.size() == table.width && NamesAxes(cells)) {
        table.header = std::move(cells);
        table.headerIsComment = true;
        table.comments.erase(comment);
        return;
      }
    }
  }
}

// Gives the header and the rows one width.
void FitHeader(TextTable& table) {
  Cells& header = table.header;
  if (header.size() + 1 == table.width && Trimmed(table.rows[0].text)[0] == '"') {
    header.insert(header.begin(), "");  // R gives the rows' names no heading.
  }
  if (table.dialect.separator != ' ' || header.size() == table.width) {
    return header.resize(table.width = std::max(Filled(header), std::min(table.width, header.size())));
  }
  // Blanks split a title, or headings such as "x (mm)", into too many cells.
  for (std::size_t cell = 1; cell < header.size(); ++cell) {
    AttachUnit(header[cell - 1], IsUnitsRow({header[cell]}) ? header[cell] : "");
  }
  header.erase(std::remove_if(header.begin(), header.end(), [](auto& cell) { return IsUnitsRow({cell}); }),
               header.end());
  if (header.size() != table.width && NamesAxes(header)) {
    throw InputError(Concat(table.subject, " has ", header.size(), " headings but ", table.width, " values on a line; ",
                            "give each column one heading, and put quotes about any name with a blank."));
  }
  header.resize(header.size() == table.width ? table.width : 0);
}

void RefuseTotals(const TextTable& table) {
  static const std::regex kSummary("((grand )?totals?|sum|mean|average):?");
  for (const std::string& cell : table.dialect.Split(table.rows.back().text)) {
    if (table.rows.size() > 2 && Matches(cell, kSummary)) {
      throw InputError(Concat(table.subject, " ends with a row called '", cell, "' on line ", table.rows.back().line,
                              ", which looks like a summary; delete that row, or rename it if it is data."));
    }
  }
}

// How many of the sampled cells of each column pass `test`.
template <class Test>
std::vector<std::size_t> CountByColumn(const TextTable& table, const Test& test) {
  std::vector<std::size_t> counts(table.width);
  for (const Cells& cells : Sample(table.rows, table.dialect)) {
    for (std::size_t column = 0; column < std::min(cells.size(), table.width); ++column) {
      counts[column] += test(cells[column]) ? 1 : 0;
    }
  }
  return counts;
}

bool IsText(const std::string& cell) {
  return !cell.empty() && !LooksNumeric(cell);
}

}  // namespace

TextTable::TextTable(const std::string& path, const std::string& opening)
    : TextTable(ReadRecords(path, opening), opening) {}

TextTable::TextTable(std::vector<Record> records, std::string opening) : subject(std::move(opening)) {
  for (Record& record : records) {
    if (!IsComment(record)) {
      rows.push_back(std::move(record));
    } else if (rows.empty()) {
      comments.push_back(record.text);
    }
  }
  dialect = FindSeparator(rows);
  TakeHeader(*this);
  if (header.empty() && StartsWithNumberedHeader(*this)) {
    header = dialect.Split(rows[0].text);
    rows.erase(rows.begin());
  }
  dialect.decimalComma = HasDecimalComma(rows, dialect);
  std::vector<std::size_t> widths;
  for (const Cells& cells : Sample(rows, dialect)) {
    widths.push_back(Filled(cells));
  }
  width = Commonest(widths);
  if (header.empty()) {
    TakeHeaderFromComment(*this);
  } else {
    FitHeader(*this);
  }
  RefuseTotals(*this);
  RefuseCutNumber(rows, dialect, subject);
}

Cells TextTable::CellsOf(const Record& row) const {
  Cells cells = dialect.Split(row.text);
  if (cells.size() < width || Filled(cells) > width) {
    throw InputError(Concat(subject, " has ", Filled(cells), Filled(cells) == 1 ? " value" : " values", " on line ",
                            row.line, " but ", width, header.empty() ? " on others" : " in its header",
                            "; give every row the same columns."));
  }
  cells.resize(width);
  return cells;
}

double TextTable::NumberAt(const Record& row, const Cells& cells, std::size_t column) const {
  const std::string& cell = cells[column];
  const std::optional<double> value = dialect.Parse(cell);
  if (value && std::isfinite(*value)) {
    return *value;
  }
  const std::string place = Concat(" in column ", column + 1, " of line ", row.line);
  if (cell.empty()) {
    throw InputError(subject + " has no value" + place + "; fill it in or remove the row.");
  }
  throw InputError(Concat(subject, " has '", cell.substr(0, std::min<std::size_t>(cell.find('\n'), 40)), "'", place,
                          value ? ", which is NaN or infinite; correct it or remove the row."
                                : ", which is not a plain number; write it like " + dialect.Spell(-1234.5) + "."));
}

std::vector<double> TextTable::Numbers(const std::vector<std::size_t>& columns) const {
  std::vector<double> values;
  values.reserve(rows.size() * columns.size());
  for (const Record& row : rows) {
    const Cells cells = CellsOf(row);
    for (const std::size_t column : columns) {
      values.push_back(NumberAt(row, cells, column));
    }
  }
  return values;
}

std::vector<std::size_t> TextTable::NumberColumns() const {
  // A column of "1,003.5" or "(2.5)" is one of numbers, to be refused and not passed over.
  const auto numbers = CountByColumn(*this, [](const std::string& cell) {
    static const std::regex kSpelled("[-+(]?[0-9][0-9.,' \xC2\xA0\xE2\x80\xAF]*([-)%]|([^0-9]+))?");
    std::smatch parts;
    return LooksNumeric(cell) || (cell.size() <= kLongestHeading && std::regex_match(cell, parts, kSpelled) &&
                                  (!parts[2].matched || LengthOfWord(parts[2])));
  });
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < width; ++column) {
    const bool names = !header.empty() && (NamesRows(header[column]) || (column == 0 && header[0].empty()));
    if (numbers[column] > 0 && !names) {
      columns.push_back(column);
    }
  }
  return columns;
}

std::optional<std::size_t> TextTable::LabelColumn() const {
  for (const char* name : {"label", "name"}) {
    const auto found = std::find_if(header.begin(), header.end(), [&](auto& cell) { return LowerCase(cell) == name; });
    if (found != header.end()) {
      return found - header.begin();
    }
  }
  const auto texts = CountByColumn(*this, IsText);
  for (std::size_t column = 0; column < width; ++column) {
    if (texts[column] > 0 || (!header.empty() && NamesRows(header[column]))) {
      return column;
    }
  }
  return std::nullopt;
}

Cells TextTable::Labels() const {
  Cells labels;
  if (const auto column = LabelColumn()) {
    for (const Record& row : rows) {
      const std::string cell = CellsOf(row)[*column];
      const bool guarded = cell.size() > 1 && dialect.AsText(cell.substr(1)) == cell;
      labels.push_back(cell.substr(guarded ? 1 : 0));
    }
  }
  return labels;
}

}  // namespace cudafilters::io
