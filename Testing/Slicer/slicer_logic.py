"""Runs a module on the nodes of a scene, through Slicer's own CLI logic from the package slicer-core."""

import ctypes
from pathlib import Path
from typing import Any

import slicer as mrml
import slicer_core

LIBRARIES = Path(slicer_core.__file__).parent


def describe(logic: Any, module: Path) -> None:
    """Has Slicer's parser read the module's description, and gives that to `logic`.

    Python's wrapping lacks these calls and the package has no headers, so they go by their symbols. The strings are
    those of libstdc++'s old ABI.
    """
    runtime = ctypes.CDLL("libstdc++.so.6")
    parser = ctypes.CDLL(str(LIBRARIES / "third_party.libs" / "libModuleDescriptionParser.so"))
    base = ctypes.CDLL(str(LIBRARIES / "libvtkSlicerBaseLogic.so"))

    def room() -> Any:
        return (ctypes.c_void_p * 1024)()

    def string(text: str) -> Any:
        made = room()
        runtime._ZNSsC1EPKcRKSaIcE(made, text.encode(), room())
        return made

    description = room()
    parser._ZN17ModuleDescriptionC1Ev(description)
    xml = string(module.with_suffix(".xml").read_text())
    assert parser._ZN23ModuleDescriptionParser5ParseERKSsR17ModuleDescription(room(), xml, description) == 0
    parser._ZN17ModuleDescription7SetTypeERKSs(description, string("CommandLineModule"))
    parser._ZN17ModuleDescription9SetTargetERKSs(description, string(str(module)))
    address = ctypes.c_void_p(int(logic.GetAddressAsString("").removeprefix("Addr="), 16))
    base._ZN23vtkSlicerCLIModuleLogic27SetDefaultModuleDescriptionERK17ModuleDescription(address, description)


class Application:
    """A scene, with as much of Slicer around it as a module's run needs."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder = folder
        self.scene = mrml.vtkMRMLScene()
        self.scene.RegisterNodeClass(mrml.vtkMRMLCommandLineModuleNode())
        self.logic = mrml.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(self.scene)
        self.logic.SetTemporaryPath(str(scratch))
        self.remote = mrml.vtkMRMLRemoteIOLogic()
        self.remote.SetMRMLScene(self.scene)
        self.remote.AddDataIOToScene()
        self.colours = self.attach(mrml.vtkMRMLColorLogic())
        self.logic.SetColorLogic(self.colours)
        self.markups = self.attach(mrml.vtkSlicerMarkupsLogic())
        self.logic.CreateProcessingThread()

    def close(self) -> None:
        self.logic.TerminateProcessingThread()

    def attach(self, logic: Any) -> Any:
        logic.SetMRMLApplicationLogic(self.logic)
        logic.SetMRMLScene(self.scene)
        return logic

    def new(self, kind: str) -> Any:
        return self.scene.AddNewNodeByClass(f"vtkMRML{kind}Node")

    def attempt(self, name: str, /, **values: Any) -> Any:
        """Returns the module's parameter node, once Slicer has loaded the outputs."""
        logic = self.attach(mrml.vtkSlicerCLIModuleLogic())
        logic.SetAllowInMemoryTransfer(0)
        describe(logic, self.folder / name)
        node = logic.CreateNodeInScene()
        for key, value in values.items():
            text = value.GetID() if isinstance(value, mrml.vtkMRMLNode) else str(value)
            assert node.SetParameterAsString(key, text.lower() if isinstance(value, bool) else text), key
        logic.ApplyAndWait(node, False)
        return node

    def run(self, name: str, /, **values: Any) -> Any:
        node = self.attempt(name, **values)
        assert node.GetStatusString() == "Completed", node.GetErrorText()
        return node
