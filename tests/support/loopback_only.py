"""`python -m tests.support.loopback_only CMD...` runs CMD where the only network is its own loopback."""

import ctypes
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 0x1


def leave_the_network():
    import fcntl

    user, group = os.geteuid(), os.getegid()
    unshare = ctypes.CDLL(None, use_errno=True).unshare
    if unshare(CLONE_NEWNET):
        if unshare(CLONE_NEWUSER | CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        # Keeping our own ids, rather than becoming root, keeps file permissions meaningful in tests.
        for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
            Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))


def can_leave_the_network():
    """Tried in a child, because a system may grant the namespace and then refuse it a loopback, with no way back."""
    if sys.platform != "linux":
        return False
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        leave_the_network()
    except OSError:
        os._exit(1)
    os._exit(0)


def main(command):
    if not command:
        sys.exit(__doc__)
    if can_leave_the_network():
        leave_the_network()
    else:
        print("WARNING: this system allows no network namespace, so the network stays reachable.", file=sys.stderr)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
