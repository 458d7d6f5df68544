#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace cudafilters {

/// Base of everything that the library throws. `what()` is one sentence with the cause and, where there is one, the
/// cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An image or a setting cannot be used as given.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The CUDA back end was asked for and is not usable, or a CUDA call failed.
class BackendError : public Error {
 public:
  using Error::Error;
};

/// A device allocation did not fit. Nothing leaks, and the next call works.
class OutOfDeviceMemory : public BackendError {
 public:
  using BackendError::BackendError;
};

/// `Context::cancelled` returned true.
class Cancelled : public Error {
 public:
  Cancelled() : Error("The job was cancelled.") {}
};

/// Streams its arguments into one string.
template <class... Parts>
std::string Concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace cudafilters
