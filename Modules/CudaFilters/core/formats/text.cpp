#include "core/formats/text.h"

#include <cmath>
#include <codecvt>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <locale>

#include "core/base/names.h"

namespace cudafilters::formats {
namespace {

// `names` stand between spaces, in the singular.
struct Unit {
  const char* names;
  double length;
};

std::optional<double> LengthOf(const std::string& unit, std::initializer_list<Unit> units) {
  const std::string name = LowerCase(Stripped(unit));
  const std::string singular = name.size() > 3 && name.back() == 's' ? name.substr(0, name.size() - 1) : name;
  for (const Unit& known : units) {
    if (Contains(known.names, " " + singular + " ")) {
      return known.length;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string ReadTextFile(const std::string& path, const std::string& subject) {
  std::string text = Concat(std::ifstream(path, std::ios::binary).rdbuf());
  if (text.rfind("\xFF\xFE", 0) == 0 || text.rfind("\xFE\xFF", 0) == 0) {
    using Utf16 = std::wstring_convert<std::codecvt_utf16<char32_t, 0x10FFFF, std::consume_header>, char32_t>;
    text = std::filesystem::path(Utf16("", std::u32string(1, 0)).from_bytes(text)).u8string();
  } else if (text.rfind("\xEF\xBB\xBF", 0) == 0) {
    text.erase(0, 3);
  }
  if (text.find('\0') != std::string::npos) {
    throw InputError(subject + " is not a text file; save its numbers as CSV.");
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') {
      text[kept++] = text[at] == '\r' ? '\n' : text[at];
    }
  }
  text.resize(kept);
  return text;
}

std::string Stripped(std::string_view text) {
  const auto isPrinted = [](unsigned char letter) { return letter > ' '; };
  const auto first = std::find_if(text.begin(), text.end(), isPrinted);
  return first == text.end() ? std::string()
                             : std::string(first, std::find_if(text.rbegin(), text.rend(), isPrinted).base());
}

std::vector<double> NumbersIn(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](char letter) {
        return letter == '\0' || Contains("\\,()", {&letter, 1});
      },
      ' ');
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  std::vector<double> numbers;
  while (!(stream >> std::ws).eof()) {
    if (!(stream >> numbers.emplace_back()) || !std::isfinite(numbers.back())) {
      return {};
    }
  }
  return numbers;
}

double NumberIn(const std::string& text, double otherwise) {
  const std::vector<double> numbers = text.empty() ? std::vector<double>() : NumbersIn(text);
  return numbers.empty() ? otherwise : numbers.front();
}

std::string Spelled(const std::vector<double>& numbers) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const double& number : numbers) {
    text << (&number == numbers.data() ? "" : " ") << std::setprecision(12) << number + 0.0;  // The sum is never -0.
  }
  return text.str();
}

std::optional<double> Millimetres(const std::string& unit) {
  // Micro is spelled with the micro sign in UTF-8, in Latin-1 and in two escapes, and with the Greek letter.
  return LengthOf(unit, {{"  ??? pixel px voxel mm millimeter millimetre ", 1},
                         {" um micron micrometer micrometre µm \xB5m \\u00b5m &#181;m &#xb5;m μm \\u03bcm ", 1e-3},
                         {" nm nanometer nanometre ", 1e-6},
                         {" angstrom Å \\u00c5 ", 1e-7},
                         {" cm centimeter centimetre ", 10},
                         {" in inch inche ", 25.4},
                         {" m meter metre ", 1e3}});
}

double Millimetres(const std::string& unit, const std::string& subject) {
  if (const std::optional<double> length = Millimetres(unit)) {
    return *length;
  }
  throw InputError(Concat(subject, " gives its voxel size in the unknown unit '", Stripped(unit),
                          "'; state it in mm, cm, m, um or nm."));
}

std::optional<double> Seconds(const std::string& unit) {
  return LengthOf(unit, {{" s sec second ", 1},
                         {" ms msec millisecond ", 1e-3},
                         {" us usec µs microsecond ", 1e-6},
                         {" min minute ", 60},
                         {" h hr hour ", 3600}});
}

}  // namespace cudafilters::formats
