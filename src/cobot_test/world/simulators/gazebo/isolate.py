"""Runs a command in a network of its own that has only loopback: ``isolate.py COMMAND...``.

Gazebo's discovery listens on every interface, whatever it is told. Where the kernel refuses the
namespace, as in most containers, the command runs without it.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

NEW_USER, NEW_NETWORK = 0x10000000, 0x40000000  # from sched.h
SET_FLAGS, UP = 0x8914, 0x1  # SIOCSIFFLAGS and IFF_UP


def enter() -> None:
    unshare = ctypes.CDLL(None, use_errno=True).unshare
    if unshare(NEW_NETWORK):  # an ordinary user may do that only in a user namespace
        user, group = os.geteuid(), os.getegid()
        if unshare(NEW_USER | NEW_NETWORK):
            raise OSError(ctypes.get_errno(), "no namespace")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sh22x", b"lo", UP))


def allowed() -> bool:
    """Tried in a child, as there is no way back: Ubuntu gives a namespace but no loopback in it."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            enter()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


if __name__ == "__main__":
    if allowed():
        enter()
    os.execv(sys.argv[1], sys.argv[1:])
