#ifndef itkCudaExecutionLog_h
#define itkCudaExecutionLog_h

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "core/base/context.h"

namespace itk {

/** \class CudaExecutionLog
 * \brief What the drop-in classes of this process have run, where, and why not in CudaFilters.
 *
 * It also reaches the objects that ITK makes and discards inside a pipeline. Any thread may call it.
 *
 * \ingroup CudaFilters
 */
class CudaExecutionLog {
 public:
  /** The calls that share a class, a step, a back end and a reason. */
  struct Entry {
    std::string className;
    std::string step;              ///< Such as "Initialize"; empty for a filter's update.
    cudafilters::Backend backend;  ///< Cuda or Host, or Auto if the stock class did the work.
    std::string fallbackReason;    ///< Why the stock class did.
    std::uint64_t calls;
    double seconds;  ///< Wall time, copies included. The stock class is not timed.
  };

  /** In the order of their first calls. */
  static std::vector<Entry> GetEntries();
  /** A line for each entry. */
  static void Print(std::ostream& os);
  static void Clear();
  static void Add(const Entry& entry);
};

}  // namespace itk

#endif
