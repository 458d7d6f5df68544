"""`python -m cudafilters.cohort`."""

import sys

if __name__ == "__main__":
    try:
        import cryptography  # noqa: F401  Dask would miss it only when the cluster starts.

        from .command import main
    except ModuleNotFoundError as error:
        sys.exit(f"cudafilters: Cohorts need the module '{error.name}'; install cudafilters with its extra [cohort].")
    sys.exit(main())
