"""A Python file with the modules that belong to it, kept apart from other versions of them.

Array libraries can be imported only once in a process, so all files share one interpreter. While a
file's code runs, its own folders are on sys.path and its own modules in sys.modules; else not.
"""

import hashlib
import importlib
import importlib.util
import inspect
import os
import platform
import site
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from . import _kernel

LIBRARY_FOLDERS = [
    Path(folder).resolve()
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        os.path.dirname(__file__),
    )
]
REPORTED_LIBRARIES = ("torch", "triton")


def in_library(place: Path) -> bool:
    folder = place.parent.resolve() / place.name
    return any(folder.is_relative_to(library) for library in LIBRARY_FOLDERS)


def place_of(module: object) -> Path | None:
    """A package's folder, or a module's file. A module that loads lazily is not woken."""
    spec = inspect.getattr_static(module, "__spec__", None)
    if spec is None:
        return None
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
    return next(map(Path, places), None)


def is_installed(name: str, place: Path) -> bool:
    """Whether any program of this Python would import that very module."""
    specs = (finder.find_spec(name, None) for finder in sys.meta_path)
    spec = next(filter(None, specs), None)
    if spec is None:
        return False
    return str(place) == spec.origin or str(place) in (spec.submodule_search_locations or ())


def folder_and_name(file: Path) -> tuple[Path, str | None]:
    """Where its imports start, and its dotted name if it is in a package."""
    parts, folder = [file.stem], file.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        parts.insert(0, folder.name)
        folder = folder.parent
    return folder, ".".join(parts).removesuffix(".__init__") if len(parts) > 1 else None


class Source:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.kernels: list[_kernel.Kernel] = []
        self.outside: dict[str, Path] = {}  # found by PYTHONPATH or an editable installation
        root, self._dotted_name = folder_and_name(file)
        self._folders = [str(folder) for folder in dict.fromkeys((root, file.parent))]
        self._modules: dict[str, ModuleType] = {}

    def load(self) -> None:
        first = len(_kernel.declared)
        sys.argv = [str(self.file)]
        with self.active():
            if self._dotted_name:
                importlib.import_module(self._dotted_name)
            else:
                self._run_as_module()
        self.kernels = _kernel.declared[first:]

    def _run_as_module(self) -> None:
        """Under the name by which its siblings would import it, unless that is taken."""
        name = self.file.stem.replace(".", "_")
        name += "_" * (name in sys.modules)
        spec = importlib.util.spec_from_file_location(name, self.file)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)

    @contextmanager
    def active(self) -> Iterator[None]:
        shared_path = list(sys.path)
        sys.path[:0] = self._folders
        sys.modules.update(self._modules)
        path, module_count = list(sys.path), len(sys.modules)
        try:
            yield
        finally:
            if sys.path != path or len(sys.modules) != module_count:
                self._claim(list(sys.modules)[module_count:], shared_path)
            else:
                sys.path[:] = shared_path
            for name in self._modules:
                sys.modules.pop(name, None)

    def _claim(self, imported: list[str], shared_path: list[str]) -> None:
        """Finds which new folders and modules are its own, and takes its folders off sys.path."""
        places = {name: place_of(sys.modules[name]) for name in imported if "." not in name}
        added = list((Counter(sys.path) - Counter(shared_path)).elements())
        for_all = [f for f in added if f not in self._folders and in_library(Path(f))]
        self._folders = [folder for folder in added if folder not in for_all]
        sys.path[:] = shared_path + for_all

        own_folders = {Path(folder).resolve() for folder in self._folders}
        packages = {name for name in self._modules if "." not in name}
        for name, place in places.items():
            if place is None or in_library(place):
                continue
            if place.parent.resolve() in own_folders or not is_installed(name, place):
                packages.add(name)
            else:
                self.outside[name] = place.resolve()
        self._modules.update(
            {name: sys.modules[name] for name in imported if name.partition(".")[0] in packages}
        )

    def code_hash(self) -> str:
        """Of its modules' contents, wherever they lie."""
        files = {self.file}
        for module in self._modules.values():
            if file := getattr(module, "__file__", None):
                files.add(Path(file).resolve())
        contents = (file.read_bytes() for file in files if file.is_file())
        digests = sorted(hashlib.sha256(content).digest() for content in contents)
        return hashlib.sha256(b"".join(digests)).hexdigest()[:32]

    def versions(self) -> str:
        arrays = (kernel.arrays.partition(".")[0] for kernel in self.kernels)
        found = [f"Python {platform.python_version()}"]
        for name in sorted({*arrays, *REPORTED_LIBRARIES}):
            if version := getattr(sys.modules.get(name), "__version__", None):
                found.append(f"{name} {version}")
        return ", ".join(found)
