"""The list of pairs, as people save it."""

import unicodedata
from pathlib import Path

import pytest

pytest.importorskip("PIL")

from cudafilters import InputError
from cudafilters.cohort.pair_list import list_pairs
from cudafilters.cohort.pairs import Pair
from cudafilters.cohort.table import read_table

CLEAN = "name,fixed,moving\n007,scans/t1.nii,scans/flair 1.nii\nZoé,scans/t1.nii,scans/été.nii\n"
OPTIONS = {"transform": "rigid", "metric": "auto", "initial": "search"}


def pairs_of(folder: Path, content: str | bytes, encoding: str | None = None, output: str = "out") -> list[Pair]:
    path = folder / "pairs.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list_pairs(read_table(path, encoding), path, folder / output, OPTIONS)


FORMS: dict[str, str | bytes] = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "cr": CLEAN.replace("\n", "\r").rstrip(),
    "headings": CLEAN.replace("name,fixed,moving", "Subject ID, FIXED image ,movingPath"),
    "title": 'sep=,\nThe "fixed, and moved study\n,,\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n \n,,\n"),
    "remarks": "```\n" + CLEAN.replace("\nZ", "\n# second visit\nZ") + "```\n",
    "rows left out": "# name;fixed;moving\n" + CLEAN.replace("\nZ", "\n#b,x.nii,y.nii\n # site A, 1, 2, 3\nZ"),
    "header as a comment": "# " + CLEAN,
    "markdown": "".join(f"|{line}|\n" for line in CLEAN.split("\n")).replace(",", "|").replace("\n", "\n|---|\n", 1),
    "joined files": CLEAN.replace("\nZ", "\n\ufeffname,fixed,moving\nZ"),
    "other columns": "".join(f'"a,\nb",{line},\n' for line in CLEAN.splitlines()),
    "backslashes": CLEAN.replace("/", "\\"),
    "macOS accents": unicodedata.normalize("NFD", CLEAN),
}


@pytest.mark.parametrize("form", [*FORMS, "cp1252"])
def test_form_gives_the_clean_result(tmp_path: Path, form: str) -> None:
    (tmp_path / "scans").mkdir()
    fixed, first, second = (tmp_path / "scans" / name for name in ("t1.nii", "flair 1.nii", "été.nii"))
    for path in (fixed, first, second):
        path.touch()
    pairs = pairs_of(tmp_path, FORMS[form]) if form in FORMS else pairs_of(tmp_path, CLEAN.encode(form), form)
    assert [(pair.name, pair.folder, pair.files, pair.settings) for pair in pairs] == [
        ("007", tmp_path / "out/007", {"fixed": fixed, "moving": first}, OPTIONS),
        ("Zoé", tmp_path / "out/Zoé", {"fixed": fixed, "moving": second}, OPTIONS),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("name,fixed,moving\n,,\n", "no pairs"),
        ("a.nii,b.nii\n", "no header with the columns 'fixed' and 'moving'"),
        ("fixed,moving,Moving file\na,b,c\n", "'moving' twice"),
        ("fixed,moving\na,b\na,b, c\n", "more cells on line 3"),
        ('fixed,moving,notes\na,b,"open\na,c,\n', "from line 2"),
        (CLEAN.encode("cp1252"), "not UTF-8 text on line 3.*--encoding cp1252"),
        ("name,fixed,moving\n#12,a,b\n", "'#12' on line 2, which may be a name"),
        ("name,fixed,moving\n#N/A,a,b\n#N/A,a,c\n", "lines 2 and 3 in one folder"),
        (b"PK\x03\x04", "workbook"),
        ("name,fixed,moving\nAb,a,b\n\naB,a,c\n", "lines 2 and 4 in one folder"),
        ("name,fixed,moving\nx/y,a,b\nx:y,a,c\n", "lines 2 and 3 in one folder, 'x_y'"),
        ("fixed,moving\na,b\na,b\n", "lines 2 and 3 in one folder"),
        ("name,fixed,moving\nx,a,b\ny,a,out/x/warped.nii.gz\n", "warped.nii.gz' would replace an input"),
    ],
)
def test_fault_is_named(tmp_path: Path, content: str | bytes, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        pairs_of(tmp_path, content)


def test_summary_may_not_replace_the_list(tmp_path: Path) -> None:
    (tmp_path / "pairs.csv").symlink_to("summary.csv")
    with pytest.raises(InputError, match="summary.csv' would replace an input"):
        pairs_of(tmp_path, CLEAN, output=".")


def test_any_name_gets_a_visible_folder_inside_the_output(tmp_path: Path) -> None:
    folders = {
        "..": "__",
        "../up": "_._up",
        "/etc/x": "_etc_x",
        ".lock": "_lock",
        "-rf": "_rf",
        "Summary.csv": "_Summary.csv",
        "NUL": "_NUL",
        "a\nb": "a_b",
        "é" * 300: "é" * 100,
    }
    pairs = pairs_of(tmp_path, "name,fixed,moving\n" + "".join(f'"{name}",a,b\n' for name in folders))
    assert {pair.name: pair.folder for pair in pairs} == {name: tmp_path / "out" / to for name, to in folders.items()}


def test_rows_without_names_are_called_after_their_images(tmp_path: Path) -> None:
    rows = [
        "t1.nii,../a/flair.nii.gz",
        "t1.nii,/x/y/b/anat/flair.nrrd",
        "c/t1.nii,atlas.mha",
        "d/t1.nii,atlas.mha",
        "e,",
    ]
    names = [pair.name for pair in pairs_of(tmp_path, "\n".join(["fixed,moving", *rows]))]
    assert names == ["a_flair", "b_anat_flair", "atlas_to_c_t1", "atlas_to_d_t1", "line 6"]


def test_cells_override_options(tmp_path: Path) -> None:
    header = "fixed,moving,Fixed mask,transform,initial\n"
    plain, other, given = pairs_of(tmp_path, header + "a,b\na,c,m.nii,Affine,HEADER\na,d,,,start.tfm\n")
    assert plain.settings == OPTIONS
    assert other.settings == {"transform": "affine", "metric": "auto", "initial": "header"}
    assert other.files["fixed_mask"] == tmp_path / "m.nii"
    assert given.files["initial"] == tmp_path / "start.tfm"
    assert "initial" not in given.settings
