#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Words, numbers and units in headers and text files.

namespace cudafilters::formats {

/// All of a UTF-8 or UTF-16 file as UTF-8, with line feeds and no byte-order mark. `subject` opens error messages.
std::string ReadTextFile(const std::string& path, const std::string& subject);

/// Without the blanks and the control characters at both ends.
std::string Stripped(std::string_view text);

inline bool StartsWith(std::string_view text, std::string_view opening) {
  return text.substr(0, opening.size()) == opening;
}

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The numbers between blanks, commas, brackets and backslashes. Nothing, unless all are finite.
std::vector<double> NumbersIn(std::string text);

/// The first of them, or `otherwise`.
double NumberIn(const std::string& text, double otherwise);

/// Numbers between spaces, to twelve digits.
std::string Spelled(const std::vector<double>& numbers);

/// The length of a unit such as "cm" or "microns". No unit, and a pixel, count as 1.
std::optional<double> Millimetres(const std::string& unit);

/// As above, but an unknown unit throws `InputError`.
double Millimetres(const std::string& unit, const std::string& subject);

/// The length of a unit such as "ms" or "min".
std::optional<double> Seconds(const std::string& unit);

}  // namespace cudafilters::formats
