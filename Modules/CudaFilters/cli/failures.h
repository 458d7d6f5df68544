#pragma once

#include "cli/exit_status.h"
#include "cli/terminal.h"
#include "core/base/fallback.h"

namespace cudafilters::cli {

/// What `main` returns after `program`. An exception becomes one sentence on stderr.
inline int ExitCodeOf(const std::function<ExitStatus()>& program) {
  const auto fail = [](const char* sentence, ExitStatus status) {
    Say(sentence);
    return static_cast<int>(status);
  };
  try {
    const ExitStatus status = program();
    Say(TakeFallbackNotice());
    return static_cast<int>(status);
  } catch (const InputError& error) {
    return fail(error.what(), ExitStatus::BadInput);
  } catch (const std::bad_alloc&) {
    return fail("The machine ran out of memory; close other programs or use smaller images.", ExitStatus::Failed);
  } catch (const std::exception& error) {
    return fail(error.what(), ExitStatus::Failed);
  }
}

}  // namespace cudafilters::cli
