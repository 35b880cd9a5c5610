"""Runs each command in a real process of its own, forked from one that has already imported the product.

Imports are most of what a short command costs. `Cli.start`, the terminal and plugin tests and the install check still
start from nothing.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_LIBRARIES = (
    "typer._adapters",
    "rich.progress",
    "importlib.metadata",
    "detect_secrets.plugins.aws",
    "filelock",
    "httpx2",
)
_idle = {}
"""The waiting servers, by the PYTHONPATH from which they imported the product."""


def run(arguments, cwd, env, fault=None):
    """`fault` names a function of faults.py, followed by its arguments. It is called before the command."""
    idle = _idle.setdefault(env.get("PYTHONPATH"), [])
    server = idle.pop() if idle else _start_server(env)
    with tempfile.TemporaryDirectory() as folder:
        outputs = [str(Path(folder, name)) for name in ("out", "err")]
        print(json.dumps([arguments, str(cwd), env, outputs, fault]), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        idle.append(server)
        return subprocess.CompletedProcess(arguments, code, *(Path(path).read_text() for path in outputs))


def _start_server(env):
    # With no home, a module that looked for one while it was imported would not find any test's.
    plain = {"PATH": env["PATH"], "LANG": "C.UTF-8", "HOME": os.devnull, "PYTHONPATH": env.get("PYTHONPATH", "")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([sys.executable, "-P", __file__], env=plain, cwd="/", text=True, **pipes)
    atexit.register(server.communicate)
    return server


def _serve():
    import self_evolve

    for module in pkgutil.walk_packages(self_evolve.__path__, "self_evolve."):
        if module.name.split(".")[1] not in ("__main__", "cli", "ui"):
            import_module(module.name)
    for library in _LIBRARIES:
        with suppress(ImportError):
            import_module(library)
    faults = runpy.run_path(str(Path(__file__).with_name("faults.py")))
    gc.freeze()
    while request := sys.stdin.readline():
        if not (child := os.fork()):
            os._exit(_as_command(*json.loads(request), faults))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _as_command(arguments, cwd, env, outputs, fault, faults):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    try:
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        time.tzset()
        tempfile.tempdir = None
        sys.argv[1:] = arguments
        if fault:
            faults[fault[0]](*fault[1:])
        runpy.run_module("self_evolve", run_name="__main__")
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


if __name__ == "__main__":
    _serve()
