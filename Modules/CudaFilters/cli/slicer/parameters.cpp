#include "cli/slicer/parameters.h"

#include <cmath>
#include <limits>

#include "io/text_cells.h"

namespace cudafilters::cli::slicer {
namespace {

bool HoldsIntegers(const Parameter& parameter) {
  return parameter.kind.rfind("integer", 0) == 0;
}

bool HoldsNumbers(const Parameter& parameter) {
  return HoldsIntegers(parameter) || parameter.kind.rfind("double", 0) == 0 || parameter.kind == "point";
}

io::Cells Split(const std::string& text) {
  return text.empty() ? io::Cells() : io::Dialect().Split(text);
}

std::vector<double> ToNumbers(const Parameter& parameter, const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& cell : Split(text)) {
    const std::optional<double> number = io::Dialect().Parse(cell);
    const bool whole = number && *number == std::floor(*number) && std::abs(*number) <= std::numeric_limits<int>::max();
    if (!number || (HoldsIntegers(parameter) && !whole)) {
      throw InputError(Concat(parameter.Spelling(), " cannot hold '", cell, "'; give a ",
                              HoldsIntegers(parameter) ? "whole " : "", "number."));
    }
    numbers.push_back(*number);
  }
  return numbers;
}

std::string Listed(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) {
    list += (list.empty() ? "" : "|") + word;
  }
  return list;
}

bool EndsWithOneOf(const std::string& path, const std::vector<std::string>& extensions) {
  return std::any_of(extensions.begin(), extensions.end(), [&](const std::string& extension) {
    return path.size() >= extension.size() && LowerCase(path.substr(path.size() - extension.size())) == extension;
  });
}

}  // namespace

Parameters::Parameters(Description description, std::map<std::string, std::string> given)
    : description_(std::move(description)), values_(std::move(given)) {
  for (const Parameter& parameter : description_.parameters) {
    Validate(parameter);
  }
}

void Parameters::Validate(const Parameter& parameter) const {
  const std::string& name = parameter.name;
  const std::string& value = Text(name);
  const std::vector<std::string>& elements = parameter.elements;
  if (!elements.empty() && std::find(elements.begin(), elements.end(), value) == elements.end()) {
    Refuse(name, Concat("cannot be '", value, "'; choose one of ", Listed(elements), "."));
  }
  if (Changed(name) && parameter.treatment == Treatment::NotSupported) {
    std::string cure = parameter.description;
    Refuse(name, "is not supported; " + cure.replace(0, 1, LowerCase(cure.substr(0, 1))));
  }
  const bool anyName = parameter.extensions.empty() || parameter.kind == "file";
  if (parameter.output && !value.empty() && !anyName && !EndsWithOneOf(value, parameter.extensions)) {
    Refuse(name, Concat("cannot be '", value, "'; end its name with one of ", Listed(parameter.extensions), "."));
  }
  if (parameter.positional) {
    RequiredFile(name);
  }
}

const Parameter& Parameters::Find(const std::string& name) const {
  for (const Parameter& parameter : description_.parameters) {
    if (parameter.name == name) {
      return parameter;
    }
  }
  throw Error(Concat("The description of ", description_.name, " lacks ", name, "; install the modules again."));
}

bool Parameters::Changed(const std::string& name) const {
  const Parameter& parameter = Find(name);
  return HoldsNumbers(parameter) ? Numbers(name) != ToNumbers(parameter, parameter.preset)
                                 : Text(name) != parameter.preset;
}

std::optional<std::string> Parameters::File(const std::string& name) const {
  return Declares(name) && !Text(name).empty() ? std::optional(Text(name)) : std::nullopt;
}

std::string Parameters::RequiredFile(const std::string& name) const {
  if (Text(name).empty()) {
    Refuse(name, Concat("is missing; choose the ", LowerCase(Find(name).label), "."));
  }
  return Text(name);
}

std::vector<std::string> Parameters::Words(const std::string& name) const {
  return Split(Text(name));
}

std::vector<double> Parameters::Numbers(const std::string& name) const {
  return ToNumbers(Find(name), Text(name));
}

std::vector<double> Parameters::Numbers(const std::string& name, std::size_t count) const {
  std::vector<double> numbers = Numbers(name);
  if (numbers.size() != count) {
    Refuse(name, Concat("has ", numbers.size(), " values; give ", count, count > 1 ? ", with commas between." : "."));
  }
  return numbers;
}

void Parameters::Refuse(const std::string& name, const std::string& rest) const {
  throw InputError(Spelling(name) + " " + rest);
}

}  // namespace cudafilters::cli::slicer
