#include "io/text_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iomanip>

#include "core/base/error.h"
#include "core/formats/text.h"

namespace cudafilters::io {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::size_t kNowhere = std::string_view::npos;

// The position of the quote that closes the one at `open`. Doubled quotes are text.
std::size_t ClosingQuote(std::string_view text, std::size_t open) {
  std::size_t at = text.find('"', open + 1);
  while (at != kNowhere && text.substr(at + 1, 1) == "\"") {
    at = text.find('"', at + 2);
  }
  return at;
}

// Where the record that starts at `first` ends, or `kNowhere` if a quote stays open.
std::size_t RecordEnd(std::string_view text, std::size_t first) {
  bool cellStarts = true;
  std::size_t at = first;
  for (; at < text.size() && text[at] != '\n'; ++at) {
    const char letter = text[at];
    if (letter == '"' && cellStarts && text[first] != '#' && (at = ClosingQuote(text, at)) == kNowhere) {
      return kNowhere;
    }
    cellStarts = letter == ',' || letter == ';' || letter == '\t' || (cellStarts && letter == ' ');
  }
  return at;
}

}  // namespace

std::vector<Record> ReadRecords(const std::string& path, const std::string& subject) {
  const std::string text = formats::ReadTextFile(path, subject);
  std::vector<Record> records;
  std::int64_t line = 1;
  for (std::size_t first = 0; first < text.size();) {
    const std::size_t end = RecordEnd(text, first);
    if (end == kNowhere) {
      throw InputError(Concat(subject, " opens a quote on line ", line, " and never closes it; add or remove one."));
    }
    const std::string_view record = std::string_view(text).substr(first, end - first);
    if (record.find_first_not_of(" \t,;\"") != kNowhere && record.substr(0, 3) != "```") {
      records.push_back({line, std::string(record), end < text.size()});
    }
    line += 1 + std::count(record.begin(), record.end(), '\n');
    first = end + 1;
  }
  return records;
}

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

Cells Dialect::Split(std::string_view record) const {
  const std::string_view separators = separator == ' ' ? kBlanks : std::string_view(&separator, 1);
  const std::string_view padding = separator == '\t' ? " " : kBlanks;
  record = separator == ' ' ? Trimmed(record) : record;
  Cells cells;
  for (std::size_t at = 0; at <= record.size();) {
    std::string& cell = cells.emplace_back();
    at = std::min(record.find_first_not_of(padding, at), record.size());
    if (const std::size_t close = record.substr(at, 1) == "\"" ? ClosingQuote(record, at) : kNowhere;
        close != kNowhere) {
      for (++at; at < close; at += record[at] == '"' ? 2 : 1) {
        cell += record[at];
      }
      ++at;
    }
    const std::size_t end = std::min(record.find_first_of(separators, at), record.size());
    cell += Trimmed(record.substr(at, end - at));
    at = end + 1;
  }
  return cells;
}

std::string Dialect::Join(const Cells& cells) const {
  const std::string special{separator, '"', '\n', '\t'};
  std::string line;
  for (const std::string& cell : cells) {
    const bool opensComment = line.empty() && cell.rfind('#', 0) == 0;
    const bool plain = cell.find_first_of(special) == kNowhere && !(cell.empty() && separator == ' ') && !opensComment;
    line += plain ? cell : Concat(std::quoted(cell, '"', '"'));
    line += &cell == &cells.back() ? '\n' : separator;
  }
  return line;
}

std::optional<double> Dialect::Parse(std::string cell) const {
  if (decimalComma) {
    if (cell.find('.') != kNowhere) {
      return std::nullopt;
    }
    std::replace(cell.begin(), cell.end(), ',', '.');
  }
  if (constexpr std::string_view kMinusSign = "\xE2\x88\x92"; cell.rfind(kMinusSign, 0) == 0) {
    cell.replace(0, kMinusSign.size(), 1, '-');
  }
  const std::string_view digits = Trimmed(cell);
  const char* end = digits.data() + digits.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(digits.data() + (digits.substr(0, 1) == "+" ? 1 : 0), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::string Dialect::Spell(double value) const {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  std::replace(text.begin(), text.end(), '.', decimalComma ? ',' : '.');
  return text;
}

std::string Dialect::AsText(const std::string& cell) const {
  const bool formula = cell.size() > 1 && std::string_view("=+-@").find(cell[0]) != kNowhere && !Parse(cell);
  return formula ? "'" + cell : cell;
}

void RefuseCutNumber(const std::vector<Record>& rows, const Dialect& dialect, const std::string& subject) {
  constexpr std::size_t kCompared = 8;
  if (rows.size() <= kCompared || rows.back().ended) {
    return;
  }
  std::vector<std::size_t> decimals;
  for (auto row = rows.end() - kCompared - 1; row != rows.end(); ++row) {
    const std::string last = dialect.Split(row->text).back();
    const std::size_t mark = last.find(dialect.decimalComma ? ',' : '.');
    decimals.push_back(mark == kNowhere || !dialect.Parse(last) ? 0 : last.size() - mark);
  }
  // The shortest spelling of a double varies in length. One of a fixed format does not.
  const auto [fewest, most] = std::minmax_element(decimals.begin(), decimals.end() - 1);
  if (decimals.back() + (*fewest == *most && *fewest > 2 ? 0 : 4) < *fewest) {
    RefuseUnendedLine(rows.back().line, subject);
  }
}

void RefuseUnendedLine(std::int64_t line, const std::string& subject) {
  throw InputError(Concat(subject, " ends in the middle of line ", line,
                          ", so it seems to be cut short; copy it again, or end that line if it is whole."));
}

Dialect DialectOf(const std::string& extension) {
  return {extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' '};
}

}  // namespace cudafilters::io
