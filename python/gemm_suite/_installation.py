"""Where the programs and libgemm.so are, and the commands that pip installs for them."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

PACKAGE = Path(__file__).resolve().parent


def find(name: str) -> Path:
    """In a wheel, the package holds an installation. Else it lies in python/ beside the library."""
    libraries = PACKAGE.parents[1]
    wheel = PACKAGE / "installation"
    for folder in (wheel / "bin", wheel / "lib", libraries, libraries.parent / "bin"):
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(
        f"{name} does not come with the gemm_suite in {PACKAGE.parent}: "
        "pip install the checkout, or put python/ of its build folder on PYTHONPATH"
    )


def path_with_this_python() -> str:
    """The programs run a Python file with the python3 on PATH."""
    return os.pathsep.join((os.path.dirname(sys.executable), *os.get_exec_path()))


def run_program() -> NoReturn:
    if not {"VIRTUAL_ENV", "CONDA_PREFIX"} & os.environ.keys():
        os.environ["PATH"] = path_with_this_python()
    wheels = PACKAGE.parent / "nvidia/cu13"
    if (wheels / "bin/nvcc").exists():  # of the extra nvcc, which looks for its libraries in lib64
        for variable, folder in (("PATH", "bin"), ("LIBRARY_PATH", "lib")):
            folders = (os.environ.get(variable), str(wheels / folder))
            os.environ[variable] = os.pathsep.join(filter(None, folders))
    program = str(find(os.path.basename(sys.argv[0])))
    # Python ignores these, and so would the program.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
