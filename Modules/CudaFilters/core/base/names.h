#pragma once

#include <algorithm>
#include <cctype>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/error.h"

namespace cudafilters {

// An enumeration that users spell out has an overload of `NamesOf`, which lists its names in the enumerators' order.

template <class Enum>
std::string NameOf(Enum value) {
  return NamesOf(value).at(static_cast<std::size_t>(value));
}

template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>, class = decltype(NamesOf(Enum{}))>
std::ostream& operator<<(std::ostream& stream, const Enum& value) {
  return stream << NameOf(value);
}

/// Every name of `Enum`, as in "auto|cuda|host".
template <class Enum>
std::string Choices() {
  std::string choices;
  for (const std::string& name : NamesOf(Enum{})) {
    choices += (choices.empty() ? "" : "|") + name;
  }
  return choices;
}

inline std::string LowerCase(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// The enumerator called `text`, in any letter case. `source` names the option or variable for the error.
template <class Enum>
Enum ParseName(const std::string& text, const std::string& source) {
  const std::vector<std::string> names = NamesOf(Enum{});
  const auto found = std::find(names.begin(), names.end(), LowerCase(text));
  if (found == names.end()) {
    throw InputError(Concat(source, " cannot be '", text, "'; choose one of ", Choices<Enum>(), "."));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace cudafilters
