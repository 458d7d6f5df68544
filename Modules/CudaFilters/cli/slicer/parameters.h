#pragma once

#include <map>
#include <optional>

#include "cli/slicer/description.h"
#include "core/base/names.h"

namespace cudafilters::cli::slicer {

/// The path of the file of return parameters, which every module takes, is kept under this name.
constexpr const char* kReturnFile = "returnparameterfile";

/// The values of a module's parameters, by their names in its description.
class Parameters {
 public:
  /// Throws `InputError` for a value that does not suit its parameter, and for a change to one that is not supported.
  /// A boolean is "true" or "false". `given` has every parameter.
  Parameters(Description description, std::map<std::string, std::string> given);

  const Description& description() const { return description_; }
  bool Declares(const std::string& name) const { return values_.count(name) != 0; }
  std::string Spelling(const std::string& name) const { return Find(name).Spelling(); }
  bool Changed(const std::string& name) const;

  const std::string& Text(const std::string& name) const { return values_.at(name); }
  std::optional<std::string> File(const std::string& name) const;
  std::string RequiredFile(const std::string& name) const;
  bool On(const std::string& name) const { return Text(name) == "true"; }
  double Number(const std::string& name) const { return Numbers(name, 1).front(); }
  int Integer(const std::string& name) const { return static_cast<int>(Number(name)); }
  std::vector<std::string> Words(const std::string& name) const;
  std::vector<double> Numbers(const std::string& name) const;
  /// Throws `InputError` unless there are `count`.
  std::vector<double> Numbers(const std::string& name, std::size_t count) const;

  /// For an enumeration whose elements are spelled as the command's.
  template <class Enum>
  Enum Choice(const std::string& name) const {
    return ParseName<Enum>(Text(name), Spelling(name));
  }

  /// Throws `InputError` with a sentence that opens with the parameter's flag.
  [[noreturn]] void Refuse(const std::string& name, const std::string& rest) const;

 private:
  const Parameter& Find(const std::string& name) const;
  void Validate(const Parameter& parameter) const;

  Description description_;
  std::map<std::string, std::string> values_;
};

/// Returns nothing if the arguments asked only for the help or the version, which it has then printed.
std::optional<Parameters> ParseArguments(Description description, int argc, char** argv);

}  // namespace cudafilters::cli::slicer
