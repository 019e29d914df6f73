"""A real `rasp` process on a pseudo-terminal."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time

RASP = [sys.executable, "-m", "rasp"]
PATIENCE = 60  # seconds; only a failing test waits this long

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


def _take_the_terminal():
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)
    # A suite that runs in the background would hand down an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, *arguments, stdin=None, stdout=None, term="xterm"):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 100, 0, 0))
        environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [*RASP, *arguments],
            stdin=stdin or slave,
            stdout=stdout or slave,
            stderr=slave,
            env=environment | {"TERM": term, "PROMPT_TOOLKIT_NO_CPR": "1", "PYTHONUTF8": "1"},
            start_new_session=True,
            preexec_fn=_take_the_terminal,
        )
        os.close(slave)
        self._received = b""
        self._seen = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    @property
    def raw(self):
        return self._received.decode(errors="ignore")

    def send(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, text):
        """Waits for the text, colours aside, after whatever was last waited for."""
        deadline = time.monotonic() + PATIENCE
        while (found := _ESCAPE.sub("", self.raw).find(text, self._seen)) < 0:
            assert self._read(deadline), f"no {text!r} in {_ESCAPE.sub('', self.raw)[self._seen :]!r}"
        self._seen = found + len(text)

    def enter(self, keys, answer):
        """Types a statement, and waits for its answer and the next prompt."""
        self.send(f"{keys}\r")
        self.expect(answer)
        self.expect(">>")

    def status(self):
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline):
            pass
        return self.process.wait(PATIENCE)

    def _read(self, deadline):
        left = deadline - time.monotonic()
        if left <= 0 or not select.select([self._master], [], [], left)[0]:
            return False
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:  # Linux says so when the other end has closed
            return False
        self._received += data
        return bool(data)
