"""These tests need the wheel of './dev wrap', and are not collected without it."""

from importlib.metadata import distributions

collect_ignore_glob = [] if any(distributions(name="itk-cudafilters")) else ["*.py"]
