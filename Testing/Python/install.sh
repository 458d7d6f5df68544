#!/usr/bin/env bash
# usage: install.sh wheel|git PYTHON FOLDER [PIP_OPTIONS]
# Makes FOLDER a new virtual environment, and installs the working tree's package there: from a wheel, together with
# all that the tests use, or from a git URL, with only pytest.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
how=$1 python=$2 folder=$3
shift 3

"$python" -m venv --clear "$folder"
cd "$folder"
export PIP_DISABLE_PIP_VERSION_CHECK=1
if [[ $how == wheel ]]; then
  bin/pip wheel --no-deps --wheel-dir dist "$root" "$@"
  wheels=(dist/*.whl)
  bin/pip install --no-compile "${wheels[0]}[test,cohort]" 'itk==5.4.*' dask-jobqueue
else
  # A repository of its own holds what is not committed yet, and works where the sources came as an archive.
  git init --quiet --bare clone.git
  in_clone=(git -C "$root" --git-dir="$PWD/clone.git" --work-tree=. -c user.name=test -c user.email=test@localhost)
  "${in_clone[@]}" add pyproject.toml LICENSE Documentation Modules Wrapping
  "${in_clone[@]}" commit --quiet --no-gpg-sign --no-verify --message 'The working tree'
  url=$(bin/python -c 'import pathlib; print(pathlib.Path("clone.git").resolve().as_uri())')
  bin/pip install --no-compile "git+$url" "$@"
  bin/pip install --no-compile pytest
fi
