"""Load on a local server, from wrk."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

RAW, MULTIPART = (
    "application/octet-stream",
    "multipart/form-data; boundary=7MA4YWxkTrZu0gW9f3b1c2d4",
)


@dataclass(frozen=True)
class Load:
    answered: int
    refused: int
    """Replies with an error status."""

    lost: int
    """Requests with no reply."""

    seconds: float
    median_ms: float

    @property
    def rate(self) -> float:
        return self.answered / self.seconds


def as_form(*files: bytes, name: str = "file") -> bytes:
    boundary = f"--{MULTIPART.partition('=')[2]}".encode()
    head = (
        f'\r\nContent-Disposition: form-data; name="{name}"; filename="input"\r\n'
        f"Content-Type: {RAW}\r\n\r\n"
    ).encode()
    return b"".join(boundary + head + file + b"\r\n" for file in files) + boundary + b"--\r\n"


def apply_load(
    url: str, bodies: Sequence[bytes], content_type: str, connections: int, seconds: int
) -> Load:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(index)) for index in range(len(bodies))]
        for file, body in zip(files, bodies, strict=True):
            file.write_bytes(body)
        script = Path(__file__).with_suffix(".lua")
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{script}"]
        output = subprocess.check_output(["wrk", *options, url, "--", content_type, *files])
    return Load(**json.loads(output.splitlines()[-1]))
