"""MkDocs hooks that bring the repository's manual, and Doxygen's pages, into the site."""

import re
import subprocess
import tempfile
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCES = ("README.md", "CHANGELOG.md", "LICENSE", "Documentation/*", "Examples/**/*")


def on_config(config: MkDocsConfig) -> None:
    sections = {title: pages for section in config.nav for title, pages in section.items()}
    listed = {page for pages in sections.values() if isinstance(pages, list) for page in pages}
    sections["Guide"] += sorted({f"Documentation/{page.name}" for page in ROOT.glob("Documentation/*.md")} - listed)


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in (path for pattern in SOURCES for path in ROOT.glob(pattern) if path.is_file()):
        files.append(File(str(path.relative_to(ROOT)), str(ROOT), config.site_dir, config.use_directory_urls))
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "headers.cmake")
        script.write_text(
            "cmake_minimum_required(VERSION 3.22)\n"
            f'include("{ROOT}/Modules/CudaFilters/cmake/CudaFiltersHeaders.cmake")\n'
            f'cudafilters_copy_headers("{folder}/include")\n'
        )
        subprocess.run(["cmake", "-P", script], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["doxygen", HERE / "Doxyfile"], check=True, cwd=folder)
        for path in Path(folder).glob("cpp/**/*.*"):
            files.append(File.generated(config, str(path.relative_to(folder)), content=path.read_bytes()))


def on_page_markdown(markdown: str, **_: object) -> str:
    """GitHub wants a backslash before a bar in a table's code, where MkDocs would show it."""
    return re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)
