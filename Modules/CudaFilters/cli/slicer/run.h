#pragma once

#include <forward_list>

#include "cli/exit_status.h"
#include "cli/slicer/parameters.h"
#include "core/base/context.h"
#include "core/base/stopwatch.h"
#include "io/image.h"
#include "io/output_folder.h"

namespace cudafilters::cli::slicer {

/// One run of a module: the progress that Slicer shows, the outputs that it loads, and the values that it gets back.
class Run {
 public:
  using Writer = std::function<void(const std::filesystem::path&)>;

  explicit Run(const Parameters& parameters) : parameters_(parameters) {}

  /// Calls `read` while the back end starts, and makes sure that every output can be written. An output may replace
  /// an input, because Slicer gives a node one file for both roles.
  void Start(const std::function<void()>& read, int threads = 0);
  /// A context for a part of the work, which ends at the fraction `end` of the whole.
  Context Until(double end = 1);

  void Return(const std::string& name, const std::string& value);
  void Return(const std::string& name, double value);
  void ReturnVerdict(bool doubtful, const std::string& reasons, const std::string& summary);
  /// It is said once the outputs are written.
  void Warn(const std::string& sentence) { warnings_.push_back(sentence); }

  /// `image` has to live until `Finish`.
  Writer WriterOf(const io::Image& image);
  /// Writes those of the outputs that were asked for, by their parameters' names. They appear whole or not at all.
  /// Doubt is in the status only without a return-parameter file: Slicer gives one, and loads nothing unless it is 0.
  [[nodiscard]] ExitStatus Finish(std::map<std::string, Writer> writers);

 private:
  void Show(double fraction);

  const Parameters& parameters_;
  Context context_;
  /// The latest is cleaned up first, because it may lie in a folder that an earlier one has made.
  std::forward_list<std::pair<std::string, io::OutputFile>> outputs_;
  double shown_ = 0;
  double assigned_ = 0;
  bool doubtful_ = false;
  std::string returned_;
  std::vector<std::string> warnings_;
  Stopwatch stopwatch_;
};

/// Throws `InputError` if none of the outputs was asked for.
void RequireAnOutput(const Parameters& parameters);
/// Throws `InputError` if the output transform `name` is in a format that has no composites.
void RequireHoldsDeformation(const Parameters& parameters, const std::string& name);

ExitStatus RunRegisterModule(const Parameters& parameters);
ExitStatus RunResampleModule(const Parameters& parameters);
ExitStatus RunSmoothModule(const Parameters& parameters);
ExitStatus RunConvolveModule(const Parameters& parameters);
ExitStatus RunAlignModule(const Parameters& parameters);
ExitStatus RunOverlapModule(const Parameters& parameters);

}  // namespace cudafilters::cli::slicer
