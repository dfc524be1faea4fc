"""A program in a real terminal, on a tmux server of its own.

async with Terminal(["codex"], cwd=project, env=model.environment) as terminal:
    await terminal.shows("Ask Codex")
    await terminal.submit("Run the tests")
    await terminal.press("Down", "Enter")
"""

import asyncio
import os
import signal
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path

import psutil

from tests.processes import PATIENCE, program

_POLL_S = 0.1


class Terminal:
    """The program sees the test's HOME, PATH and TMPDIR, and `env`. Nothing that it starts outlives it."""

    def __init__(self, command, *, cwd, env=None):
        self._tmux = program("tmux")
        self._command = [str(word) for word in command]
        self._cwd = cwd
        inherited = {name: os.environ[name] for name in ("HOME", "PATH", "TMPDIR") if name in os.environ}
        self._env = inherited | {"LANG": "C.UTF-8", "SHELL": "/bin/bash"} | (env or {})

    async def __aenter__(self):
        # Not under pytest's folder, whose path can be too long for a socket.
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        self._socket = str(Path(self._folder.name) / "tmux")
        keep_last_screen = ("set-option", "-g", "remain-on-exit", "on")
        session = ("new-session", "-d", "-x", "160", "-y", "50", "-c", str(self._cwd), "env", *self._command)
        await self._run(*keep_last_screen, ";", *session)
        return self

    async def __aexit__(self, *_):
        print(await self.screen())  # shown if the test fails
        # A daemon leaves the process tree, but keeps the variable in which tmux names its socket.
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get("TMUX", "").startswith(f"{self._socket},"):
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGKILL)
        await self._run("kill-server")
        self._folder.cleanup()

    async def screen(self) -> str:
        """What is on the screen now."""
        return (await self._run("capture-pane", "-p", "-J")).rstrip()

    async def shows(self, text) -> str:
        """Wait until the text is on the screen, however it is wrapped, and return the screen."""
        return await self._until(text, shown=True)

    async def hides(self, text) -> str:
        """Wait until the text is off the screen, and return the screen."""
        return await self._until(text, shown=False)

    async def type(self, text):
        await self._run("send-keys", "-l", "--", text)

    async def press(self, *keys):
        """Keys by their names in tmux, such as Enter, Escape, Down or C-c."""
        await self._run("send-keys", *keys)

    async def press_for(self, key, text):
        """Press a key that brings up the text. A program that is still starting may drop the first press."""
        await self.press(key)
        try:
            await self._until(text, shown=True, patience=PATIENCE / 4)
        except AssertionError:
            await self.press(key)
            await self.shows(text)

    async def submit(self, text):
        """Paste a line and press Enter. Typed this fast, its Enter could be taken for part of a paste."""
        await self._run("set-buffer", "--", text, ";", "paste-buffer", "-p")
        await self.shows(text)
        await self.press("Enter")

    async def _until(self, text, *, shown, patience=PATIENCE):
        deadline = asyncio.get_running_loop().time() + patience
        while (_squeezed(text) in _squeezed(screen := await self.screen())) != shown:
            problem = "never appeared" if shown else "never went away"
            assert asyncio.get_running_loop().time() < deadline, f"{text!r} {problem}:\n{screen}"
            await asyncio.sleep(_POLL_S)
        return screen

    async def _run(self, *words) -> str:
        command = (self._tmux, "-u", "-f", os.devnull, "-S", self._socket, *words)
        process = await asyncio.create_subprocess_exec(
            *command, env=self._env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
        )
        out, err = await process.communicate()
        assert process.returncode == 0, err.decode()
        return out.decode()


def _squeezed(text):
    return "".join(text.split())
