"""Faults to set up inside a command's process. See `Cli.run`."""

import atexit
import ctypes
import os
import pwd
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from importlib import import_module
from itertools import count
from pathlib import Path

_NEW_USERS_AND_MOUNTS = 0x10020000
_FILE_CHANGES = {f"os.{name}" for name in ("chmod", "chown", "link", "mkdir", "remove", "rename", "rmdir", "symlink")}
_LASTING_SQL = re.compile(r"\s*(COMMIT|VACUUM|ALTER|DROP|PRAGMA (wal_checkpoint|journal_mode =|user_version =))")


def kill_at_step(wanted):
    """SIGKILL at the Nth step. One lies before each file change or commit, and after each opening to write."""
    steps, connect = count(1), sqlite3.connect

    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if not (opens_to_write or event in _FILE_CHANGES) or re.search(r"\.lock$|__pycache__", str(arguments[0])):
            return
        if event == "os.mkdir" and os.path.lexists(arguments[0]):
            return
        if next(steps) == wanted:
            die()
        if opens_to_write and next(steps) == wanted:
            sys.setprofile(die)

    def traced(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(lambda sql: _LASTING_SQL.match(sql) and next(steps) == wanted and die())
        return db

    sqlite3.connect = traced
    sys.addaudithook(on_event)


def limit_memory(megabytes):
    resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)


def wait_less(module, constant, seconds):
    module = import_module(f"self_evolve.{module}")
    assert getattr(module, constant) > seconds
    setattr(module, constant, seconds)


def shift_clock(seconds):
    """The clock is that far ahead for this command. The machine's uptime and the times of files stay right."""
    real = time.time
    time.time = lambda: real() + seconds


def as_on_windows():
    """Only the lack of POSIX calls is imitated. The product is imported afresh, and its libraries are not."""
    for name in [name for name in sys.modules if name.startswith("self_evolve")]:
        del sys.modules[name]
    for name in ("geteuid", "fchown", "killpg", "mkfifo", "O_DIRECTORY"):
        delattr(os, name)
    sys.modules["fcntl"], sys.platform = None, "win32"


def as_ordinary_user():
    """The superuser gives up its capabilities, so that permissions hold for it as for any owner of the files."""
    if os.geteuid() == 0:
        version_3 = (ctypes.c_uint32 * 2)(0x20080522, 0)
        assert ctypes.CDLL(None).capset(version_3, (ctypes.c_uint32 * 6)()) == 0


def no_home():
    def unknown(user):
        raise KeyError(user)

    del os.environ["HOME"]
    pwd.getpwuid = unknown


def closed(*names):
    """As Python starts when the shell has closed these streams."""
    for name in names:
        os.close(getattr(sys, name).fileno())
        setattr(sys, name, None)


def no_reader(*descriptors):
    reading, writing = os.pipe()
    os.close(reading)
    for descriptor in descriptors:
        os.dup2(writing, descriptor)


def full_output():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


def deleted_working_directory():
    Path.cwd().rmdir()


def no_hard_links():
    def refuse(event, _arguments):
        if event == "os.link":
            raise PermissionError(1, "Operation not permitted")

    sys.addaudithook(refuse)


def read_only(folder):
    _own_mounts()
    _mount("--bind", folder, folder)
    _mount("-o", "remount,ro,bind", folder)
    os.chdir(Path.cwd())


def nearly_full(folder, free_bytes):
    """The folder moves to a file system of its own with that much room, and back when the command ends."""
    _own_mounts()
    real = f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}/"
    _mount("-t", "tmpfs", "-o", "size=8m,huge=never,mode=700", "none", folder)
    shutil.copytree(real, folder, symlinks=True, dirs_exist_ok=True)
    os.chdir(Path.cwd())
    # With no name, so that the command sees nothing of it.
    filler = os.open(folder, os.O_TMPFILE | os.O_WRONLY)
    os.write(filler, bytes(shutil.disk_usage(folder).free - free_bytes))
    atexit.register(shutil.copytree, folder, real, symlinks=True, dirs_exist_ok=True)
    atexit.register(empty, Path(real))


def empty(folder):
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def _own_mounts():
    user, group = os.geteuid(), os.getegid()
    assert ctypes.CDLL(None).unshare(_NEW_USERS_AND_MOUNTS) == 0
    for name, text in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
        Path("/proc/self", name).write_text(text)


def _mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def limit_file_size(size):
    """As `prlimit --fsize` does. Python ignores the signal, so a write past it fails."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
