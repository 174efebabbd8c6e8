"""Starts a module of this package as a child process, joined to its parent by a channel.

`multiprocessing` is no use here: it runs the user's script again unless that has a `__main__` guard.
"""

import atexit
import contextlib
import os
import socket
import subprocess
import sys

from sitewalk.workers.channel import Channel

CRAWL_WORKER = "sitewalk.workers.process"
_started_ahead: "dict[str, Child]" = {}


class Child:
    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair()
        # The child imports what the parent does, and nothing from the current folder, which may be a site.
        home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([*filter(None, sys.path), home])}
        # Without these, glibc gives each page's memory back to the system and then faults it in again.
        environment |= {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(16 << 20)}
        command = [sys.executable, "-P", "-m", module]
        # In its own group, so that Ctrl+C reaches only the parent, which decides what happens.
        with theirs:
            if sys.platform == "win32":
                # A socket is shared with a process by its id, and a venv's python.exe is only a launcher.
                self.process = subprocess.Popen(
                    [getattr(sys, "_base_executable", sys.executable), *command[1:]],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    env=environment | {"__PYVENV_LAUNCHER__": sys.executable},
                    creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
                )
                assert self.process.stdin
                self.process.stdin.write(theirs.share(self.process.pid))
                self.process.stdin.close()
            else:
                self.process = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    env=environment,
                    start_new_session=True,
                )
        self.channel = Channel(ours)


def stop(children: list[Child], patience: float = 0) -> None:
    """Together, since each takes milliseconds to give back its memory."""
    for child in children:
        child.channel.socket.close()
    for child in children:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.process.wait(patience)
        child.process.kill()
    for child in children:
        child.process.wait()


def start_ahead(module: str) -> None:
    """Start a child for a later `start`, so that it loads while this process does."""
    _started_ahead[module] = Child(module)


@atexit.register
def _stop_unused() -> None:
    stop(list(_started_ahead.values()))


def start(module: str) -> Child:
    return _started_ahead.pop(module, None) or Child(module)


def parent_channel() -> Channel:
    """The child's end."""
    if sys.platform == "win32":
        return Channel(socket.fromshare(sys.stdin.buffer.read()))
    return Channel(socket.socket(fileno=os.dup(0)))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
