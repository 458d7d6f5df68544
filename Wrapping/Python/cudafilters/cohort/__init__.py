"""Registers many pairs of images on Dask distributed: `python -m cudafilters.cohort pairs.csv -o DIR`."""
