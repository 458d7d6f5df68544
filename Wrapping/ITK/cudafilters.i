// How the arguments and results that are not ITK's own cross into Python.

%fragment("conversions", "header") %{
#include "conversions.h"
%}

// GetReport() and the filters' outputs hold the same.
%ignore GetResult;
%ignore GetOverlap;
%ignore itkCudaExecutionLog::Add;

// An enumerator is a string, spelled as for the command.
%define CUDAFILTERS_NAMES(Enum, subject)
%typemap(in, fragment="conversions") cudafilters::Enum {
  cudafilters::Enum value{};
  if (!cudafilters::python::ReadName($input, subject, value)) SWIG_fail;
  $1 = value;
}
%typemap(out, fragment="conversions") cudafilters::Enum {
  $result = PyUnicode_FromString(cudafilters::NameOf<cudafilters::Enum>($1).c_str());
}
%enddef

CUDAFILTERS_NAMES(AlignmentMethod, "The method")
CUDAFILTERS_NAMES(Backend, "The back end")
CUDAFILTERS_NAMES(ConvolutionMethod, "The method")
CUDAFILTERS_NAMES(Interpolation, "The interpolation")
CUDAFILTERS_NAMES(IntersectionMethod, "The method")
CUDAFILTERS_NAMES(LinearStage, "The linear stage")
CUDAFILTERS_NAMES(Metric, "The metric")
CUDAFILTERS_NAMES(PointDistance, "The distance")
CUDAFILTERS_NAMES(SetMeasure, "The measure")
CUDAFILTERS_NAMES(TransformModel, "The transform model")

// The rest go by the name of the argument or the method.
%typemap(in, fragment="conversions") SWIGTYPE label {
  $1 = $input == Py_None ? std::optional<std::int64_t>() : PyLong_AsLongLong($input);
  if (PyErr_Occurred()) SWIG_fail;
}
%typemap(typecheck, precedence=SWIG_TYPECHECK_INT64) SWIGTYPE label {
  $1 = $input == Py_None || PyIndex_Check($input);
}

%typemap(in, fragment="conversions") const SWIGTYPE & covariance ($*1_ltype value),
    const SWIGTYPE & covariances ($*1_ltype value) {
  if (!cudafilters::python::ReadCovariance($input, value)) SWIG_fail;
  $1 = &value;
}

%typemap(out, fragment="conversions") const SWIGTYPE & GetCovariance, const SWIGTYPE & GetFixedCovariances,
    const SWIGTYPE & GetMovingCovariances, const SWIGTYPE & GetDistribution {
  $result = cudafilters::python::ToPython(*$1);
}

%typemap(out, fragment="conversions") SWIGTYPE GetEntries {
  $result = cudafilters::python::ToPython(static_cast<const std::vector<itk::CudaExecutionLog::Entry>&>($1));
}

%typemap(in, fragment="conversions") const SWIGTYPE & starts ($*1_ltype value) {
  const auto objectOf = [](PyObject* item) {
    void* object = nullptr;
    SWIG_ConvertPtr(item, &object, $descriptor(itkLightObject *), 0);
    return static_cast<const itk::LightObject*>(object);
  };
  if (!cudafilters::python::ReadTransforms($input, objectOf, value)) SWIG_fail;
  $1 = &value;
}

// ITK's snake-case functions return what __internal_call__ does. They drop the filter, so its doubt becomes a warning.
%define CUDAFILTERS_CALL(name, result)
%extend name {
  %pythoncode {
    def __internal_call__(self):
        import warnings

        self.UpdateLargestPossibleRegion()
        if self.GetDoubtful():
            warnings.warn(self.GetVerdict(), RuntimeWarning, stacklevel=4)
        return result
  }
}
%enddef

%define CUDAFILTERS_MOTION(name)
CUDAFILTERS_CALL(name, self.GetOutput())
%enddef

%define CUDAFILTERS_REGISTRATION(name)
CUDAFILTERS_CALL(name, (self.GetOutput(), self.GetTransform(), self.GetInverseTransform()))
%enddef

// New() passes its positional arguments to these.
%define CUDAFILTERS_POINT_REGISTRATION(name)
CUDAFILTERS_REGISTRATION(name)
%extend name {
  %pythoncode {
    SetInput1 = SetFixedPointSet
    SetInput2 = SetMovingPointSet
  }
}
%enddef
