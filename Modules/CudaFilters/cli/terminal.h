#pragma once

#include "core/base/context.h"

namespace cudafilters::cli {

/// A context that Ctrl-C or SIGTERM cancels, and that shows progress if stderr is a terminal.
Context InteractiveContext(Backend backend);

/// Erases the progress line, if there is one.
void ClearProgress();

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
