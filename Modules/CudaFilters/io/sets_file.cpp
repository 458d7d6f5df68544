#include "io/sets_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "core/formats/text.h"
#include "io/itk_io.h"
#include "io/text_cells.h"

namespace cudafilters::io {
namespace {

bool IsSeparator(char letter) {
  return letter == ' ' || letter == '\t' || letter == ',' || letter == ';';
}

// "#N/A" and "#DIV/0!" are a spreadsheet's failed cells.
bool IsComment(std::string_view line) {
  const std::string_view word = line.substr(0, std::find_if(line.begin(), line.end(), IsSeparator) - line.begin());
  return word.substr(0, 1) == "#" && word != "#N/A" && word.back() != '!' && word.back() != '?';
}

struct Line {
  const std::string& subject;
  std::int64_t number;
  std::string_view text;

  [[noreturn]] void Refuse(std::string_view word, const char* why) const {
    constexpr std::size_t kLongest = 30;
    std::string shown(word.substr(0, kLongest));
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, '?');
    throw InputError(
        Concat(subject, " has '", shown, word.size() > kLongest ? "..." : "", "' on line ", number, ", ", why));
  }

  std::int64_t Parse(std::string_view word, std::string_view digits) const {
    std::int64_t value = 0;
    const char* const end = digits.data() + digits.size();
    if (const auto [stop, error] = std::from_chars(digits.data(), end, value);
        error == std::errc() && stop == end && value >= 0) {
      return value;
    }
    // NumPy, pandas and R write 7 as 7.0 or 7e+00. But 7.000 may be seven thousand, and a spreadsheet rounds a number
    // of twelve digits when it gives it an exponent.
    const double real = Dialect{}.Parse(std::string(digits)).value_or(NAN);
    if (real < 0) {
      Refuse(word, "which is negative; number the elements from 0.");
    }
    if (std::floor(real) != real || std::isinf(real) ||
        (digits.size() > 4 && digits.substr(digits.size() - 4) == ".000")) {
      Refuse(word, "which is not a whole number; write elements in plain digits, and start any other line with #.");
    }
    if (real >= 1e11) {
      Refuse(word, "which is too large or may have been rounded; write it in plain digits, under 2^63.");
    }
    return static_cast<std::int64_t>(real);
  }

  void AppendTo(std::vector<std::int64_t>& elements) const {
    std::string_view joined;  // Two numbers with only a comma between them.
    bool otherSeparators = false;
    const char* const end = text.data() + text.size();
    std::string_view last;
    for (const char* at = std::find_if_not(text.data(), end, IsSeparator); at != end;) {
      const char* const stop = std::find_if(at, end, IsSeparator);
      const std::string_view word(at, stop - at);
      const bool quoted = word.size() >= 2 && word.front() == '"' && word.back() == '"';
      if (const std::string_view digits = quoted ? word.substr(1, word.size() - 2) : word; !digits.empty()) {
        elements.push_back(Parse(word, digits));
      }
      if (!last.empty()) {
        const std::string_view gap(last.data() + last.size(), at - last.data() - last.size());
        otherSeparators |= gap.find(',') == std::string_view::npos;
        joined = gap == "," ? std::string_view(last.data(), stop - last.data()) : joined;
      }
      last = word;
      at = std::find_if_not(stop, end, IsSeparator);
    }
    if (otherSeparators && !joined.empty()) {
      Refuse(joined, "which could be one number or two; write plain digits, with one kind of separator.");
    }
  }
};

}  // namespace

SetsFile ReadSets(const std::string& path, bool skipEmpty) {
  const std::string subject = "The file of sets '" + path + "'";
  RequireReadable(path, subject);
  if (std::filesystem::is_directory(path)) {
    throw InputError(subject + " is a folder; give a text file with a line for each set.");
  }
  const std::string text = formats::ReadTextFile(path, subject);
  SetsFile file;
  std::vector<std::int64_t>& elements = file.sets.elements;
  std::int64_t emptySets = 0;
  std::int64_t firstEmpty = 0;
  std::int64_t number = 0;
  for (std::size_t first = 0; first < text.size();) {
    const std::size_t end = std::min(text.find('\n', first), text.size());
    const Line line{subject, ++number, Trimmed(std::string_view(text).substr(first, end - first))};
    first = end + 1;
    if (IsComment(line.text)) {
      continue;
    }
    const std::size_t before = elements.size();
    line.AppendTo(elements);
    if (elements.size() == before) {
      if (skipEmpty) {
        continue;
      }
      firstEmpty = emptySets++ == 0 ? number : firstEmpty;
    }
    file.sets.CloseSet();
  }
  if (file.sets.view().count == 0) {
    throw InputError(subject + " holds no sets; write a line of whole numbers for each.");
  }
  if (emptySets > 0) {
    file.notice =
        Concat("Line ", firstEmpty, " of '", path, "' has no numbers and counts as an empty set",
               emptySets > 1 ? Concat(", like ", emptySets - 1, " more") : "", "; --skip-empty leaves such lines out.");
  }
  return file;
}

}  // namespace cudafilters::io
