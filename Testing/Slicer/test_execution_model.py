"""What Slicer expects of every module, and of their folder."""

import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Any

import ctk_cli
import pytest
import SimpleITK as sitk
from driver import COMMAND, NAMES, NEW, Driver, assert_same_image, data, execute, samples, voxels

# The order of elements in CTK's schema, and the attributes that Slicer's parser allows.
HEAD = "category title description version documentation-url license contributor acknowledgements( parameters)+"
PARAMETER = "name( (flag )?longflag| index)? description label( default)?( channel)?( element)*"
NODES = {
    "image": {"type", "reference"},
    "transform": {"type", "reference", "fileExtensions"},
    "geometry": {"type", "reference", "fileExtensions"},
    "pointfile": {"coordinateSystem", "fileExtensions"},
    "table": {"fileExtensions"},
    "file": {"fileExtensions"},
}
SYSTEM_LIBRARY = re.compile(r"ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so")
# These hold the system's own C++ runtime, and any ITK and VTK that it has installed.
SYSTEM_PATH = ":".join(str(path) for path in [Path("/usr/lib"), *Path("/usr/lib").glob("*-linux-gnu")])


def tags(element: ET.Element) -> str:
    return " ".join(child.tag for child in element)


def test_slicer_finds_only_the_modules(folder: Path) -> None:
    assert sorted(Path(path).name for path in ctk_cli.listCLIExecutables(str(folder))) == NAMES
    assert {path.name for path in folder.iterdir()} == {"lib", *NAMES, *(name + ".xml" for name in NAMES)}


@pytest.mark.parametrize("name", NAMES)
def test_xml_needs_no_library_and_equals_the_sibling_file(folder: Path, tmp_path: Path, name: str) -> None:
    for file in (name, name + ".xml"):
        shutil.copy(folder / file, tmp_path)
    done = execute(tmp_path / name, "--xml", env={"CUDAFILTERS_BACKEND": "cuda", "CUDA_VISIBLE_DEVICES": ""})
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == (folder / (name + ".xml")).read_text()
    assert done.stdout.startswith("<?xml ") and "@" not in done.stdout


@pytest.mark.parametrize("name", NAMES)
def test_description_follows_the_model(folder: Path, name: str, caplog: pytest.LogCaptureFixture) -> None:
    root = ET.parse(folder / (name + ".xml")).getroot()
    assert re.fullmatch(HEAD, tags(root))
    for group in root.iter("parameters"):
        assert tags(group).startswith("label description ")
        for element in group[2:]:
            assert re.fullmatch(PARAMETER, tags(element))
            assert set(element.attrib) <= NODES.get(element.tag, {"coordinateSystem"})

    module = ctk_cli.CLIModule(str(folder / name))
    positional, flagged, returns = module.classifyParameters()
    # ctk-cli follows CTK, which lacks Slicer's references and numbers its return parameters.
    assert [text for text in caplog.messages if "'reference'" not in text and "cannot be passed" not in text] == []
    by_name = {parameter.name: parameter for parameter in module.parameters()}
    assert len(by_name) == len(positional + flagged + returns)
    assert [parameter.index for parameter in positional] == list(range(len(positional)))
    assert all(parameter.index is None and not parameter.longflag for parameter in returns)
    for parameter in positional + flagged:
        if parameter.typ in NODES:
            assert parameter.channel in ("input", "output")
        elif parameter.typ == "boolean":
            assert parameter.default is False  # No flag could turn it off.
        elif parameter.typ in ("integer", "double"):
            assert isinstance(parameter.default, int | float)  # Slicer always passes these.
        elif parameter.elements:
            assert parameter.default in parameter.elements
        if parameter.typ in ("point", "pointfile"):
            assert parameter.coordinateSystem == "lps"
        if parameter.typ == "transform":
            assert parameter.fileExtensions[0] == ".h5"  # Or Slicer would pass a scene.
            assert parameter.channel == "input" or by_name[parameter.reference].name.startswith("moving")


@pytest.mark.parametrize("name", NAMES)
def test_help_lists_every_flag(folder: Path, name: str) -> None:
    done = execute(folder / name, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    for parameter in ctk_cli.CLIModule(str(folder / name)).classifyParameters()[1]:
        assert parameter.longflag in done.stdout


def test_common_flags_and_a_link(slicer: Driver, blob: Any, tmp_path: Path) -> None:
    link = tmp_path / "blur"
    link.symlink_to(slicer.folder / "CudaSmooth")
    assert execute(link, "--version").stdout == execute(COMMAND, "--version").stdout
    sitk.WriteImage(blob, tmp_path / "in.nrrd")
    flags = ["--echo", "--processinformationaddress", "0x0", "--returnparameterfile", tmp_path / "out.params", "-s", 2]
    done = execute(link, *flags, "--", tmp_path / "in.nrrd", tmp_path / "out.nrrd")
    assert (done.returncode, done.stderr) == (0, "")
    assert "sigma: 2\n" in done.stdout
    assert (tmp_path / "out.params").exists() and (tmp_path / "out.nrrd").exists()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--radius 3 in.nrrd out.nrrd", "--radius"),
        ("in.nrrd out.nrrd more.nrrd", "more.nrrd"),
        ("--sigma wide in.nrrd out.nrrd", "--sigma"),
        ("--backend tpu in.nrrd out.nrrd", "--backend"),
        ("in.nrrd", "outputVolume"),
        ("absent.nrrd out.nrrd", "absent.nrrd"),
    ],
)
def test_bad_arguments_are_named(folder: Path, words: str, named: str) -> None:
    done = execute(folder / "CudaSmooth", *words.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert named in done.stderr


def test_progress_rises_between_its_tags(slicer: Driver, blob: Any) -> None:
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=blob, outputVolume=NEW)
    events = ET.fromstring(f"<all>{outcome.out}</all>")
    assert re.fullmatch("filter-start( filter-progress){4,} filter-end", tags(events))
    assert (tags(events[0]), tags(events[-1])) == ("filter-name filter-comment", "filter-name filter-time")
    fractions = [float(event.text or "") for event in events[1:-1]]
    assert fractions == sorted(set(fractions)) and fractions[0] > 0 and fractions[-1] == 1
    assert outcome.err == ""


def test_a_node_may_be_both_input_and_output(slicer: Driver, blob: Any) -> None:
    apart = slicer.run("CudaSmooth", inputVolume=blob, outputVolume=NEW).files
    slicer.run("CudaSmooth", inputVolume=apart["inputVolume"], outputVolume=apart["inputVolume"])
    assert_same_image(apart["inputVolume"], apart["outputVolume"])


def test_outputs_appear_together_or_not_at_all(slicer: Driver, blob: Any, tmp_path: Path) -> None:
    pair = {"fixedVolume": blob, "movingVolume": blob, "numberOfIterations": 0}
    same = tmp_path / "same.h5"
    assert "--linearTransform" in slicer.refusal("CudaRegister", **pair, outputTransform=same, linearTransform=same)
    assert "--outputVolume" in slicer.refusal("CudaRegister", **pair, outputVolume=tmp_path, outputTransform=NEW)
    assert "--outputTransform" in slicer.refusal("CudaRegister", **pair, outputTransform=tmp_path / "scene.mrml")
    flat = tmp_path / "new" / "flat.png"
    assert "a volume" in slicer.refusal("CudaRegister", **pair, outputVolume=flat, outputTransform=NEW, report=NEW)
    assert not flat.parent.exists()


def test_runs_on_the_gpu(slicer: Driver, blob: Any) -> None:
    outcome = slicer.attempt("CudaRegister", dict(fixedVolume=blob, movingVolume=blob, report=NEW, backend="cuda"))
    if execute(COMMAND, "info", "--backend", "cuda").returncode != 0:
        assert (outcome.status, outcome.err.count("\n")) == (1, 1)
        pytest.skip("CUDA is not usable")
    assert "on cuda" in outcome.returned["summary"]


def test_starts_among_another_program_s_libraries(slicer: Driver, blob: Any, tmp_path: Path) -> None:
    """Each library of ours has a namesake on the path, and ITK has a plug-in. All end the process once loaded."""
    decoys, plugins = tmp_path / "decoys", tmp_path / "plugins"
    decoys.mkdir()
    plugins.mkdir()
    plugin = plugins / "libMRMLIDIOPlugin.so"
    # ThreadSanitizer intercepts `_exit`, and changes its status while a library is being loaded.
    source = """#include <sys/syscall.h>
#include <unistd.h>
__attribute__((constructor)) static void end(void) { syscall(SYS_exit_group, 99); }
"""
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", plugin], input=source, text=True, check=True)
    ours = slicer.folder / "lib"
    for library in ours.glob("lib*"):
        (decoys / library.name).symlink_to(plugin)
    alone = slicer.run("CudaSmooth", inputVolume=blob, outputVolume=NEW).files

    unguarded = [ours / "cudafilters_slicer", slicer.folder / "CudaSmooth.xml", "--help"]
    assert execute(*unguarded, env={"LD_LIBRARY_PATH": str(decoys)}).returncode != 0
    assert execute(*unguarded, env={"LD_LIBRARY_PATH": str(ours), "ITK_AUTOLOAD_PATH": str(plugins)}).returncode == 99

    for path in (str(decoys), SYSTEM_PATH):
        slicer.env = {"LD_LIBRARY_PATH": path, "ITK_AUTOLOAD_PATH": str(plugins)}
        among = slicer.run("CudaSmooth", inputVolume=blob, outputVolume=NEW)
        assert among.err == ""
        assert_same_image(among.files["outputVolume"], alone["outputVolume"])


def test_loads_nothing_from_outside_but_the_c_library(slicer: Driver, tmp_path: Path) -> None:
    if not (slicer.folder / "lib" / "libcudafilters_surfaces.so").exists():
        pytest.skip("the build has no VTK")
    model = data("surfaces/liver_downsample.stl")
    slicer.env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader"), "LD_LIBRARY_PATH": SYSTEM_PATH}
    settings = {"pairing": "byOrder", "backend": "host", "outputModel": NEW}
    slicer.run("CudaAlignSurfaces", fixedModel=model, movingModel=model, **settings)
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    loaded = [Path(path) for path in re.findall("calling init: (.*)", log)]
    assert any("vtk" in path.name for path in loaded)
    assert {path.parent.resolve() for path in loaded if not SYSTEM_LIBRARY.match(path.name)} == {slicer.folder / "lib"}


def test_the_manual_s_scripts(slicer: Driver, tmp_path: Path) -> None:
    for name, source in {"t1": "001", "t2": "001", "labels": "001_labels"}.items():
        sitk.WriteImage(sitk.ReadImage(data(f"hippocampus/{source}.nii.gz")), tmp_path / f"{name}.nrrd")
    env = {**os.environ, "PATH": f"{slicer.folder}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", samples("Scripts")], cwd=tmp_path, env=env, check=True)
    assert "verdict = aligned\n" in (tmp_path / "result.params").read_text()
    assert (voxels(tmp_path / "moved_labels.nrrd") == voxels(tmp_path / "labels.nrrd")).all()
    assert voxels(tmp_path / "smooth.nrrd").std() < voxels(tmp_path / "t1.nrrd").std()
