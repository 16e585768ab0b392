"""A tilefuzz that is still running, and every process that it has started."""

import contextlib
import json
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

GIVE_UP_SECONDS = 300


def wait_until(condition, pause_seconds=0.01):
    """Returns what the condition gives, once that is true."""
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause_seconds)
    return value


def _heed_signals():
    """A child inherits what its parent ignores, as under nohup or in a shell's background."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


class Running:
    """It leads a process group, as under a shell. Its descendants inherit a mark."""

    def __init__(self, tilefuzz, command, *arguments, env=None, stdout=None):
        name = uuid.uuid4().hex
        self._mark = f"STARTED_BY_TEST={name}".encode()
        self._log = tilefuzz.folder / f"{name}.log"
        self._json = tilefuzz.folder / f"{name}.json"
        flags = ["--device", "cpu", "--json", self._json]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [tilefuzz.path, command, *flags, *map(str, arguments)],
                cwd=tilefuzz.folder,
                env=os.environ | {"STARTED_BY_TEST": name} | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=stdout or log,
                stderr=log,
                start_new_session=True,
                preexec_fn=_heed_signals,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.signal_all(signal.SIGKILL)
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    @property
    def report(self):
        return json.loads(self._json.read_text())

    def processes(self, named=""):
        """The numbers of those that live, by a part of the program's name."""
        numbers = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):  # it has ended, or is another user's
                is_ours = self._mark in (folder / "environ").read_bytes()
                if is_ours and named in (folder / "comm").read_text():
                    numbers.append(int(folder.name))
        return numbers

    def reach(self, condition):
        def has_come():
            assert self.process.poll() is None, self.output
            return condition()

        return wait_until(has_come)

    def signal_group(self, number):
        os.killpg(self.process.pid, number)

    def signal_all(self, number, named=""):
        for process in self.processes(named):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)

    def end(self):
        """The exit status, once nothing that it started is left."""
        status = self.process.wait(GIVE_UP_SECONDS)
        wait_until(lambda: not self.processes())
        return status
