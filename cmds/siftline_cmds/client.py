"""Hands a command to the resident process of a watched tree, or else runs it here.

Starting Python is most of a watched search, so this imports only what is built into the interpreter, not
even `os`, and its annotations are strings.

The output passes through here and is counted. So if the resident process fails at any moment, the command
can run here and go on from the same byte.

The request is one marshalled tuple. The answer is frames: a kind, a length of four bytes, and the data.
"""

import _signal  # type: ignore[import-not-found]
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import _socket
    from collections.abc import Iterator
    from typing import NoReturn

    from siftline_cmds.resuming import Written

STDOUT, STDERR, STARTED, STATUS, CHANGES, READY = range(1, 7)
HEADER_BYTES = 5
MAX_INPUT_BYTES = (16 << 20) + 1
_PATIENCE_SECONDS = 0.15
_LONGEST_ADDRESS = 100
_FILE_KIND, _PIPE = 0o170000, 0o010000


def main(name: str) -> "NoReturn":
    """Be the command whose module has this name."""
    written: Written = []
    request = failure = None
    _signal.signal(_signal.SIGTERM, _interrupt)
    _signal.signal(_signal.SIGINT, _interrupt)
    try:
        # With a standard descriptor closed, the socket would take its number.
        trees = watched_trees() if sys.stdin and sys.stdout and sys.stderr else {}
        words = sys.argv[1:]
        if trees and name == "miku_grep" and not words:
            request = sys.stdin.buffer.read(MAX_INPUT_BYTES)
            words = _decode(request[:4096].replace(b"\0", b"")).split('"')
        if trees and (mark := _mark_for(trees, words)):
            _relay(mark, name, request, written)
    except (OSError, KeyboardInterrupt) as error:
        failure = error
    _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    if "site" not in sys.modules:
        __import__("site").main()
        del sys.modules["siftline_cmds"], sys.modules[__name__]  # `site` decides which installation runs.
    from siftline_cmds.resuming import run_here

    run_here(name, request, written, failure)


def _interrupt(number: int, _: object) -> "NoReturn":
    raise KeyboardInterrupt(number)


def _decode(name: bytes) -> str:
    return name.decode(sys.getfilesystemencoding(), "surrogateescape")


def _variable(name: bytes) -> str:
    return _decode(posix.environ.get(name, b""))


def watch_folder() -> str:
    base = _variable(b"XDG_CACHE_HOME")
    return (base if base.startswith("/") else _variable(b"HOME") + "/.cache") + "/siftline/watch"


def watched_trees() -> dict[str, str]:
    """The mark of each watched tree, by its root. A mark is a file that holds the root."""
    folder, trees = watch_folder(), {}
    try:
        for name in posix.listdir(folder):
            if "." not in name:
                with open(f"{folder}/{name}", "rb", buffering=0) as file:
                    trees[_decode(file.read())] = f"{folder}/{name}"
    except OSError:
        pass
    return trees


def _mark_for(trees: dict[str, str], words: list[str]) -> str | None:
    """The innermost watched tree that the command seems to search. A wrong guess only costs time."""
    # Paths such as /dev/fd/63 mean something else in another process.
    configurations = map(_variable, (b"RIPGREP_CONFIG_PATH", b"SIFTLINE_CONFIG_PATH"))
    if any(path.startswith(("/dev/fd/", "/dev/std", "/proc/")) for path in configurations):
        return None
    if any("/dev/" in word or "/proc/" in word for word in words) or sys.platform != "linux":
        return None
    try:
        here = posix.getcwd()
    except OSError:
        return None
    for word in (*reversed(words), ""):
        path = word if word.startswith("/") else f"{here.rstrip('/')}/{word.removeprefix('./')}"
        if ".." in word:
            path = __import__("posixpath").normpath(path)
        path += "/"
        if roots := [root for root in trees if path.startswith(root.rstrip("/") + "/")]:
            return trees[max(roots)]
    return None


def installation() -> tuple[object, ...]:
    """Two processes that agree on this run the same code in the same way."""
    status = posix.stat(__file__)
    return status.st_ino, status.st_mtime_ns, sys.version, sys.getfilesystemencoding()


def address(mark: str) -> str:
    """That of a tree's socket. An address is short, so a long one goes through a descriptor."""
    if len((path := mark + ".socket").encode(errors="replace")) <= _LONGEST_ADDRESS:
        return path
    folder, _, name = path.rpartition("/")
    return f"/proc/self/fd/{posix.open(folder, posix.O_RDONLY)}/{name}"


def start_resident(mark: str) -> None:
    nowhere = [(posix.POSIX_SPAWN_OPEN, fd, "/dev/null", posix.O_RDWR, 0) for fd in range(3)]
    program = [sys.executable, "-P", "-m", "siftline_cmds.resident", mark]
    posix.posix_spawn(sys.executable, program, posix.environ, file_actions=nowhere)


def ask(mark: str, at: str, *request: object) -> "Iterator[tuple[int, bytes]]":
    """The frames of an answer. They end early if the process is absent, busy, stopped or killed."""
    import _socket

    try:
        channel = _socket.socket(_socket.AF_UNIX)
    except OSError:
        # A sandbox may forbid sockets, as Claude Code's does.
        return
    channel.settimeout(_PATIENCE_SECONDS)
    worker = 0
    try:
        try:
            channel.connect(at)
        except (FileNotFoundError, ConnectionRefusedError):
            start_resident(mark)
            return
        message = marshal.dumps((installation(), *request))  # type: ignore[arg-type]
        channel.sendall(len(message).to_bytes(4) + message)
        while True:
            header = _receive(channel, HEADER_BYTES, worker)
            data = _receive(channel, int.from_bytes(header[1:]), worker)
            if header[0] == STARTED:
                worker = int(data)
            else:
                yield header[0], data
    except OSError:
        return
    finally:
        channel.close()


def _receive(channel: "_socket.socket", size: int, worker: int) -> bytes:
    pieces = []
    while size:
        try:
            piece = channel.recv(size)
        except TimeoutError:
            if worker and not _is_stopped(worker):
                continue
            raise
        if not piece:
            raise ConnectionError
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _is_stopped(pid: int) -> bool:
    """Whether a signal or a debugger has stopped the process, or one that it waits for."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:
            if status.read().rpartition(b") ")[2][:1] in b"Tt":
                return True
        with open(f"/proc/{pid}/task/{pid}/children") as children:
            return any(_is_stopped(int(child)) for child in children.read().split())
    except OSError:
        return False


def _relay(mark: str, name: str, request: bytes | None, written: "Written") -> None:
    """Exit with the command's status, unless it has to run here."""
    output = posix.fstat(1)
    streams = (posix.fstat(0).st_mode & _FILE_KIND, posix.isatty(1), tuple(output), request)
    frames = ask(mark, address(mark), name, sys.argv, posix.getcwd(), posix.environ, streams)
    for kind, data in frames:
        if kind == STATUS:
            posix._exit(data[0])
        written.append((kind, len(data), hash(data)))
        _write(kind, data, in_turn=kind == STDOUT and output.st_mode & _FILE_KIND == _PIPE)


def _write(descriptor: int, data: bytes, in_turn: bool) -> None:
    """As `Console.write` does."""
    if in_turn:
        posix.lockf(descriptor, posix.F_LOCK, 0)
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[posix.write(descriptor, rest) :]
        except BlockingIOError:
            import select

            select.select([], [descriptor], [])
    if in_turn:
        posix.lockf(descriptor, posix.F_ULOCK, 0)
