"""Find and run `opt`."""

import os
import re
import selectors
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..isolation import kill_group, running_program, spell_status
from ..source import MAX_FILE_BYTES, InputError

SCEV_PRINTER = "print<scalar-evolution>"
VERSION_SECONDS = 20
MAX_OUTPUT_BYTES = 4 * MAX_FILE_BYTES
PIPE_BYTES, GATHER_SECONDS = 1 << 16, 0.002


class OptFailed(InputError):
    """`opt` rejected its input, crashed or did not finish."""


@dataclass(frozen=True)
class Output:
    """`module` is the IR as `opt` left it, and `log` what it wrote to stderr."""

    module: str
    log: str


@dataclass(frozen=True)
class Opt:
    program: str
    version: str

    @property
    def release(self) -> int:
        """The major version. A build that states none is taken to be recent."""
        major = self.version.partition(".")[0]
        return int(major) if major.isdigit() else 99

    def run(
        self, source: str | bytes, passes: str, arguments: Sequence[str], timeout: float, file: str
    ) -> Output:
        """The IR goes in on stdin, so that a file's name is never read as an option."""
        command = [self.program, f"-passes={passes}", *arguments, "-S"]
        status, module, log = _execute(
            command, source.encode() if isinstance(source, str) else source, timeout, file
        )
        if status < 0 or "PLEASE submit a bug report" in log or "Stack dump:" in log:
            how = f"crashed with {spell_status(status)}" if status < 0 else "crashed"
            raise OptFailed(f"{self.program} {how}{_complaint(log, crashed=True)}", file)
        if status:
            if place := re.search(r"<stdin>:(\d+):(\d+): error: (.*)\n(.*)", log):
                raise OptFailed(
                    f"{self.program} rejects this: {place[3]}", file, int(place[1]), int(place[2]), place[4]
                )
            raise OptFailed(f"{self.program} failed with status {status}{_complaint(log)}", file)
        return Output(module, log)


def _complaint(log: str, crashed: bool = False) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    telling = [line for line in lines if re.search("Assertion|LLVM ERROR|UNREACHABLE|Running pass", line)]
    shown = telling[:3] if crashed and telling else lines[:3]
    return f": {'; '.join(shown)[:500]}" if shown else ""


def _execute(command: list[str], stdin: bytes, timeout: float, file: str) -> tuple[int, str, str]:
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
    except OSError as error:
        raise OptFailed(f"cannot run {command[0]}: {error.strerror}", file) from None
    with process, running_program(process.pid):
        try:
            out, err = _communicate(process, stdin, min(timeout, 1e6))
        except subprocess.TimeoutExpired:
            raise OptFailed(f"{command[0]} did not finish in {timeout:g} s, and was stopped", file) from None
        except OverflowError:
            cause = f"{command[0]} wrote more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB, and was stopped"
            raise OptFailed(cause, file) from None
        finally:
            # The whole group, in case the program is a wrapper script.
            if process.returncode is None:
                kill_group(process.pid)
    return process.returncode, out.decode(errors="replace"), err.decode(errors="replace")


def _communicate(process: "subprocess.Popen[bytes]", stdin: bytes, timeout: float) -> list[bytearray]:
    """`Popen.communicate` wakes for each word of the log, which `opt` does not buffer, and that costs
    about as much as the analysis. This lets the words gather."""
    assert process.stdin and process.stdout and process.stderr
    deadline, unsent, size = time.monotonic() + timeout, memoryview(stdin), 0
    with selectors.DefaultSelector() as pipes:
        os.set_blocking(process.stdin.fileno(), False)
        pipes.register(process.stdin, selectors.EVENT_WRITE)
        outputs = [
            pipes.register(pipe, selectors.EVENT_READ, bytearray()).data
            for pipe in (process.stdout, process.stderr)
        ]
        while pipes.get_map():
            if (left := deadline - time.monotonic()) <= 0:
                raise subprocess.TimeoutExpired(process.args, timeout)
            for pipe, _ in pipes.select(left):
                if pipe.fileobj is process.stdin:
                    try:
                        unsent = unsent[os.write(pipe.fd, unsent) :]
                    except BrokenPipeError:
                        unsent = unsent[:0]
                    if not unsent:
                        pipes.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(pipe.fd, PIPE_BYTES):
                    pipe.data.extend(chunk)
                    if (size := size + len(chunk)) > MAX_OUTPUT_BYTES:
                        raise OverflowError
                    if pipe.fileobj is process.stderr and len(chunk) < PIPE_BYTES // 4:
                        time.sleep(GATHER_SECONDS)
                else:
                    pipes.unregister(pipe.fileobj)
    process.wait(max(deadline - time.monotonic(), GATHER_SECONDS))
    return outputs


def find_opt(program: str | os.PathLike[str] | None = None) -> Opt:
    """The program given, or else the newest `opt` on PATH."""
    if program is not None:
        if shutil.which(program) is None:
            raise InputError(
                f"cannot run {os.fspath(program)}: there is no such program, or it is not executable"
            )
        return _identified(os.fspath(program))
    numbered = {path.name for folder in os.get_exec_path() for path in Path(folder).glob("opt-[0-9]*")}
    releases = sorted((name for name in numbered if name[4:].isdigit()), key=lambda name: -int(name[4:]))
    names = [*[name for name in releases if shutil.which(name)][:1], *["opt"] * bool(shutil.which("opt"))]
    if not names:
        raise InputError("no `opt` on PATH: name one with --opt, or read claims with --claims or --checks")
    return max(map(_identified, names), key=lambda opt: opt.release)


def _identified(program: str) -> Opt:
    try:
        text = _execute([program, "--version"], b"", VERSION_SECONDS, "")[1]
    except OptFailed as error:
        raise InputError(f"asking for its version: {error.cause}") from None
    version = re.search(r"LLVM version (\S+)", text)
    return Opt(program, version[1] if version else "unknown")
