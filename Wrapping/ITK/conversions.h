#pragma once

// For the typemaps of cudafilters.i. A function that returns false or null has set Python's error.

#include <Python.h>

#include <memory>
#include <optional>
#include <vector>

#include "core/base/names.h"
#include "core/mahalanobis/mahalanobis.h"
#include "itkCudaExecutionLog.h"
#include "itkLightObject.h"
#include "itkMatrix.h"
#include "itkVariableSizeMatrix.h"

namespace cudafilters::python {

using Reference = std::unique_ptr<PyObject, void (*)(PyObject*)>;

inline Reference Own(PyObject* object) {
  return {object, Py_DecRef};
}

inline bool Fail(PyObject* type, const std::string& message) {
  PyErr_SetString(type, message.c_str());
  return false;
}

template <class Enum>
bool ReadName(PyObject* object, const char* subject, Enum& value) {
  const char* text = PyUnicode_Check(object) ? PyUnicode_AsUTF8(object) : nullptr;
  if (text == nullptr) {
    return Fail(PyExc_TypeError, Concat(subject, " has to be a string; choose one of ", Choices<Enum>(), "."));
  }
  try {
    value = ParseName<Enum>(text, subject);
    return true;
  } catch (const InputError& error) {
    return Fail(PyExc_ValueError, error.what());
  }
}

/// Whatever NumPy takes for an array, as square matrices one after another.
struct Squares {
  std::size_t side = 0;
  std::vector<double> values;

  bool Read(PyObject* object) {
    const Reference numpy = Own(PyImport_ImportModule("numpy"));
    const Reference array =
        Own(numpy ? PyObject_CallMethod(numpy.get(), "ascontiguousarray", "Os", object, "d") : nullptr);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array.get(), &view, PyBUF_ND) != 0) {
      return Fail(PyExc_TypeError, "A covariance has to hold numbers; pass a NumPy array, or nested lists.");
    }
    const auto* first = static_cast<const double*>(view.buf);
    values.assign(first, first + view.len / view.itemsize);
    const bool square = (view.ndim == 2 || view.ndim == 3) && view.shape[view.ndim - 1] == view.shape[view.ndim - 2];
    side = square ? view.shape[view.ndim - 1] : 0;
    PyBuffer_Release(&view);
    return square || values.empty() ||
           Fail(PyExc_ValueError, "A covariance has to be square; check the array's shape.");
  }
};

inline bool ReadCovariance(PyObject* object, itk::VariableSizeMatrix<double>& matrix) {
  Squares squares;
  if (!squares.Read(object)) {
    return false;
  }
  if (squares.values.size() != squares.side * squares.side) {
    return Fail(PyExc_ValueError, "The covariance has to be one matrix; pass a 2D array.");
  }
  matrix.SetSize(squares.side, squares.side);
  std::copy(squares.values.begin(), squares.values.end(), matrix.GetVnlMatrix().begin());
  return true;
}

template <unsigned int D>
bool ReadCovariance(PyObject* object, std::vector<itk::Matrix<double, D, D>>& matrices) {
  Squares squares;
  if (!squares.Read(object)) {
    return false;
  }
  if (squares.side != D && !squares.values.empty()) {
    return Fail(PyExc_ValueError,
                Concat("The covariances have ", squares.side, " rows; give them ", D, ", as the points have."));
  }
  matrices.resize(squares.values.size() / (D * D));
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    matrices[i].GetVnlMatrix().copy_in(&squares.values[i * D * D]);
  }
  return true;
}

template <class ObjectOf, class Transform>
bool ReadTransforms(PyObject* object, ObjectOf objectOf, std::vector<const Transform*>& transforms) {
  const auto fail = [] {
    return Fail(PyExc_TypeError, Concat("The starts have to be a list of ", Transform::InputSpaceDimension,
                                        "D transforms with double parameters."));
  };
  if (!PyList_Check(object) && !PyTuple_Check(object)) {
    return fail();
  }
  for (Py_ssize_t i = 0; i < PySequence_Size(object); ++i) {
    transforms.push_back(dynamic_cast<const Transform*>(objectOf(Own(PySequence_GetItem(object, i)).get())));
    if (transforms.back() == nullptr) {
      return fail();
    }
  }
  return true;
}

template <class ItemAt>
PyObject* ListOf(std::size_t size, ItemAt itemAt) {
  Reference list = Own(PyList_New(static_cast<Py_ssize_t>(size)));
  for (std::size_t i = 0; list && i < size; ++i) {
    PyObject* item = itemAt(i);
    if (item == nullptr) {
      return nullptr;
    }
    PyList_SetItem(list.get(), static_cast<Py_ssize_t>(i), item);
  }
  return list.release();
}

inline PyObject* RowOf(const double* values, std::size_t size) {
  return ListOf(size, [&](std::size_t i) { return PyFloat_FromDouble(values[i]); });
}

inline PyObject* SquareOf(const double* values, std::size_t side) {
  return ListOf(side, [&](std::size_t row) { return RowOf(values + row * side, side); });
}

inline PyObject* ToPython(const itk::VariableSizeMatrix<double>& matrix) {
  return SquareOf(matrix.GetVnlMatrix().begin(), matrix.Rows());
}

template <unsigned int D>
PyObject* ToPython(const std::vector<itk::Matrix<double, D, D>>& matrices) {
  return ListOf(matrices.size(), [&](std::size_t i) { return SquareOf(matrices[i].GetVnlMatrix().data_block(), D); });
}

inline PyObject* ToPython(const Distribution& distribution) {
  const std::size_t channels = distribution.mean.size();
  return Py_BuildValue("{sNsNsL}", "mean", RowOf(distribution.mean.data(), channels), "covariance",
                       SquareOf(distribution.covariance.data(), channels), "count",
                       static_cast<long long>(distribution.count));
}

inline PyObject* ToPython(const std::vector<itk::CudaExecutionLog::Entry>& entries) {
  return ListOf(entries.size(), [&](std::size_t i) {
    const itk::CudaExecutionLog::Entry& entry = entries[i];
    return Py_BuildValue("{sssssssssKsd}", "class", entry.className.c_str(), "step", entry.step.c_str(), "backend",
                         NameOf(entry.backend).c_str(), "fallback_reason", entry.fallbackReason.c_str(), "calls",
                         static_cast<unsigned long long>(entry.calls), "seconds", entry.seconds);
  });
}

}  // namespace cudafilters::python
