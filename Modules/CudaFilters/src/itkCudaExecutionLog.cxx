#include "itkCudaExecutionLog.h"

#include <iomanip>
#include <mutex>
#include <tuple>

namespace itk {
namespace {

struct Log {
  std::mutex mutex;
  std::vector<CudaExecutionLog::Entry> entries;
};

Log& TheLog() {
  static auto* const log = new Log;  // Never destroyed, so that a static object may still run a filter.
  return *log;
}

}  // namespace

std::vector<CudaExecutionLog::Entry> CudaExecutionLog::GetEntries() {
  const std::lock_guard lock(TheLog().mutex);
  return TheLog().entries;
}

void CudaExecutionLog::Print(std::ostream& os) {
  for (const Entry& entry : GetEntries()) {
    std::ostringstream line;
    line << entry.className << (entry.step.empty() ? "" : "::") << entry.step << ": " << entry.calls
         << (entry.calls == 1 ? " call" : " calls");
    if (entry.fallbackReason.empty()) {
      line << " on " << entry.backend << ", " << std::fixed << std::setprecision(1) << 1000 * entry.seconds << " ms";
    } else {
      line << " in the stock class, because " << entry.fallbackReason;
    }
    os << line.str() << '\n';
  }
}

void CudaExecutionLog::Clear() {
  const std::lock_guard lock(TheLog().mutex);
  TheLog().entries.clear();
}

void CudaExecutionLog::Add(const Entry& entry) {
  const auto key = [](const Entry& of) { return std::tie(of.className, of.step, of.backend, of.fallbackReason); };
  const std::lock_guard lock(TheLog().mutex);
  for (Entry& known : TheLog().entries) {
    if (key(known) == key(entry)) {
      known.calls += entry.calls;
      known.seconds += entry.seconds;
      return;
    }
  }
  TheLog().entries.push_back(entry);
}

}  // namespace itk
