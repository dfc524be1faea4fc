"""Lets a command exit the moment that it has its answer, while the work that it owes to others goes on.

The command forks as it starts. The child does all the work, and the parent only passes on signals and the
exit code. So the child can stay behind with its connection open, and no tap falls between two listeners.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")

Work = Callable[[Callable[[], None]], object]

_after_exit: list[Work] | None = None


def can_detach() -> bool:
    """Whether `after_exit` may be called."""
    return _after_exit is not None


def after_exit(work: Work) -> None:
    """Leave work to be done after the command, with none of its files or pipes.

    The work is given a function that makes the command exit, and calls it as soon as it is ready for signals.
    """
    assert _after_exit is not None
    _after_exit.append(work)


def run_detachable(command: Callable[[], int], *, outlives_kill: bool = False) -> int:
    """Run a command in a child process, and exit with its code. Call it before any thread starts.

    If the parent is killed, so is the child. With `outlives_kill`, the child leaves the process group and is
    only told to stop. Where no child could stay behind, the command runs here and its code is returned.
    """
    global _after_exit
    # Nothing outlives the first process of a container.
    if sys.platform == "win32" or os.getpid() == 1:
        return command()
    inherited = _open_descriptors()
    (code_in, code_out), (parent_in, parent_out) = _pipe(), _pipe()
    forwarded = [signal.Signals[name] for name in _FORWARDED]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, forwarded)
    if child := os.fork():
        os.close(code_out)
        for number in forwarded:
            signal.signal(number, lambda number, _: _send(child, number))
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        _exit_as(child, os.read(code_in, 1))
    os.close(code_in)
    os.close(parent_out)
    if outlives_kill:
        os.setsid()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt_once)
    detached = threading.Event()

    def end_with_parent() -> None:
        os.read(parent_in, 1)  # returns when the parent's end closes
        if not detached.is_set():
            os.kill(os.getpid(), signal.SIGTERM if outlives_kill else signal.SIGKILL)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    _after_exit = []
    code = exit_code_of(command)

    def exit_command() -> None:
        detached.set()
        with suppress(BrokenPipeError):
            os.write(code_out, bytes([code]))

    if _after_exit:
        _redirect_to_null(inherited)
        if not outlives_kill:
            os.setsid()
        for work in _after_exit:
            work(exit_command)
    os._exit(code)  # all is closed, and Python's own teardown would only keep the caller waiting


def exit_code_of(command: Callable[[], int]) -> int:
    """Run a command to its end as Python would, so that what it owes is done however it ends."""
    try:
        return command()
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, AttributeError):  # it may be closed or missing
                stream.flush()


def _pipe() -> tuple[int, int]:
    """Make a pipe that does not take the place of a closed stdin, stdout or stderr."""
    import fcntl

    low = os.pipe()
    reader, writer = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in low)
    for end in low:
        os.close(end)
    return reader, writer


def _send(child: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(child, number)


def _exit_as(child: int, sent_code: bytes) -> NoReturn:
    """End with the code that the child has sent, or else in the way that the child ends."""
    code = sent_code[0] if sent_code else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


def _interrupt_once(*_: object) -> None:
    """A terminal sends Ctrl-C to both processes, so it comes here twice."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def _open_descriptors() -> list[int]:
    names = os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else "012"  # noqa: PTH112, PTH208
    # The listing's own descriptor is among them, and is closed by now.
    return [descriptor for descriptor in map(int, names) if _is_open(descriptor)]


def _is_open(descriptor: int) -> bool:
    with suppress(OSError):
        return bool(os.fstat(descriptor))
    return False


def _redirect_to_null(descriptors: list[int]) -> None:
    """Release the caller's files. Whoever reads the output, or shares a lock, waits until none is open."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
