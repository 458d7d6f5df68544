#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/context.h"

namespace cudafilters {

/// Runs a test on each back end. Without a GPU the CUDA one is skipped, unless CUDAFILTERS_BACKEND demands it.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    context.backend = GetParam();
    if (GetParam() == Backend::Cuda && !QueryCuda().usable) {
      ResolveBackend(Backend::Auto);
      GTEST_SKIP() << "CUDA is not usable because " << QueryCuda().reason;
    }
  }

  Context context;
};

#define ON_BOTH_BACKENDS(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::Host, Backend::Cuda), testing::PrintToStringParamName())

/// Matches a callable that throws `InputError` with `words` in its message.
inline auto RefusesWith(const std::string& words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

}  // namespace cudafilters
