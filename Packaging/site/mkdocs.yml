# './dev docs' builds this. hooks.py brings in the manual, at the paths that it has in the repository.
site_name: CudaFilters
docs_dir: pages
hooks: [hooks.py]
use_directory_urls: false
strict: true
validation:
  links: {absolute_links: warn, anchors: warn, unrecognized_links: warn}

theme:
  name: material
  font: false
  features: [navigation.tabs, content.code.copy, search.highlight]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      # GitHub's anchors, so that one link serves there and here.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../Wrapping/Python]
          options:
            show_source: false
            show_if_no_docstring: true
            show_root_toc_entry: false
            heading_level: 1
            # One line of a docstring describes several parameters.
            docstring_options: {warnings: false}

# A page that is not named here joins the end of the guide.
nav:
  - Home: README.md
  - Guide:
      - Documentation/tutorial.md
      - Documentation/installing.md
      - Documentation/switching.md
      - Documentation/ants.md
      - Documentation/register.md
      - Documentation/deformable.md
      - Documentation/guidance.md
      - Documentation/error-map.md
      - Documentation/review.md
      - Documentation/template.md
      - Documentation/fuse.md
      - Documentation/stabilize.md
      - Documentation/points.md
      - Documentation/recipes.md
      - Documentation/python.md
      - Documentation/cohorts.md
      - Documentation/slicer.md
      - Documentation/pipelines.md
      - Documentation/metrics.md
      - Documentation/itk-python.md
  - Reference:
      - Documentation/commands.md
      - Documentation/verdict.md
      - Documentation/report.md
      - Documentation/files.md
      - Documentation/transform-files.md
      - Documentation/point-files.md
      - Documentation/outputs.md
      - Documentation/backends.md
      - Documentation/resampling.md
      - Documentation/convolution.md
      - Documentation/histogram.md
      - Documentation/mahalanobis.md
      - Documentation/sets.md
      - Documentation/benchmarks.md
      - python-interface.md
      - cpp-interface.md
      - CHANGELOG.md
  - Maintainers:
      - Documentation/building.md
      - Documentation/releasing.md
      - Documentation/architecture.md
