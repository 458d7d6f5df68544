#pragma once

#include "core/base/context.h"

namespace cudafilters::cli {

/// Prints a sentence on stderr, unless it is empty.
void Say(const std::string& sentence);

/// Erases the progress line, if there is one.
void ClearProgress();

/// Runs `read` in `Silence`, and then says the notes of its images. Meanwhile it starts CUDA, which takes longer than
/// reading most images, if that back end is demanded or `heavyInput`, a file that is to be registered, is not small.
/// Returns a context that Ctrl-C or SIGTERM cancels, and that shows progress if stderr is a terminal.
Context StartWhileReading(Backend backend, const std::function<void()>& read, const std::string& heavyInput = {});

/// While it lives, nothing reaches stdout or stderr. The libraries behind ITK's readers print their own diagnostics,
/// which would bury our one sentence.
class Silence {
 public:
  Silence();
  ~Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

 private:
  int out_;
  int err_;
};

}  // namespace cudafilters::cli
