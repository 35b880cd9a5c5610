"""`python -m tests.support.check_install` installs the product as a person would, and uses it outside the checkout.

Each Python gets a new environment with only the declared dependencies, first from a wheel and then from a git URL.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.install_hosts import PROGRAMS
from tests.support.product import History

CHECKOUT = Path(__file__).resolve().parents[2]
VERSIONS = ("3.11", "3.13")
IMPORT_EVERYTHING = """
import importlib, pkgutil, self_evolve
for module in pkgutil.walk_packages(self_evolve.__path__, "self_evolve."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(self_evolve.__path__[0])
"""


def run(*command, **options):
    done = subprocess.run([*map(str, command)], stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"Failed: {done.args}\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def find_python(version, scratch):
    candidates = [shutil.which(f"python{version}")]
    if shutil.which("pyenv"):
        candidates += sorted(Path(run("pyenv", "root")).glob(f"versions/{version}.*/bin/python"))
    for program in filter(None, candidates):
        # A pyenv shim is on PATH even where its version is not switched on.
        if not subprocess.run([program, "-c", "import venv, sqlite3"], capture_output=True).returncode:
            return program
    if not shutil.which("micromamba"):
        sys.exit(f"Python {version} is needed. Put it on PATH, or install pyenv or micromamba.")
    run("micromamba", "create", "-y", "-p", scratch / "conda", "-c", "conda-forge", f"python={version}")
    return scratch / "conda/bin/python"


def check_python(version, sources, scratch):
    scratch.mkdir()
    python = scratch / "my tools/bin/python"
    run(find_python(version, scratch), "-m", "venv", "--without-pip", python.parents[1])
    pip = (sys.executable, "-m", "pip", "--quiet", "--python", python)
    for name, source in sources.items():
        run(*pip, "install", "--no-compile", "--constraint", CHECKOUT / "constraints.txt", source, cwd=scratch)
        use(python, scratch / f"zoë {name}")
        run(*pip, "uninstall", "--yes", "self-evolve")
        print(f"Python {version}, from {name}: demo, learn and install work, and every file is there.", flush=True)


def use(python, home):
    programs = home / "bin"
    programs.mkdir(parents=True)
    for name in ("sh", "git", "node"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "codex").symlink_to(PROGRAMS / "codex")
    environment = {"HOME": str(home), "PATH": str(programs), "LANG": "C.UTF-8"}

    def offline(*command):
        return run(sys.executable, CHECKOUT / "tests/support/loopback_only.py", *command, cwd=home, env=environment)

    def self_evolve(*arguments):
        return json.loads(offline(python.with_name("self-evolve"), *arguments, "--json"))

    installed = Path(offline(python, "-c", IMPORT_EVERYTHING))
    assert installed.is_relative_to(python.parents[1]), installed
    tracked = run("git", "ls-files", cwd=CHECKOUT / "src/self_evolve").splitlines()
    assert [name for name in tracked if not (installed / name).is_file()] == []
    assert "pnpm" in json.dumps(self_evolve("demo"))
    History(home).correct()
    assert ["pnpm" in one["title"] for one in self_evolve("learn")["recommendations"]] == [True]
    assert [(one["host"], one["registered"]) for one in self_evolve("install")["hosts"]] == [("codex", True)]
    [launcher] = home.glob("**/self-evolve/plugins/self-evolve")
    assert json.loads(offline(launcher, "status", "--json"))["awaiting_decision"] == 1


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(folder).resolve()
        run(sys.executable, "-m", "build", "--outdir", scratch, CHECKOUT)
        sources = {"a wheel": next(scratch.glob("*.whl")), "a git URL": f"git+{CHECKOUT.as_uri()}"}
        list(pool.map(lambda version: check_python(version, sources, scratch / version), VERSIONS))


if __name__ == "__main__":
    main()
