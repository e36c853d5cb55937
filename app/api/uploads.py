"""The files in a request's body. They are held in memory and never written anywhere."""

import re
from dataclasses import dataclass

from python_multipart.multipart import parse_options_header

from app.errors import BadInput, MaitreError, TooLarge

_SPARE_PARTS = 16
_LONGEST_HEAD = 4096
_DISPOSITION = re.compile(rb"\r\ncontent-disposition:([^\r]*)", re.IGNORECASE)


@dataclass(slots=True)
class Part:
    name: bytes
    filename: str
    data: bytes


def one_file(body: bytes, content_type: bytes) -> bytes:
    """Return the part named `file`, or the whole body where it is not multipart."""
    if content_type[:10].lower() != b"multipart/":
        return body
    files = named_files(body, content_type, b"file", _SPARE_PARTS)
    if len(files) > 1:
        raise BadInput("There are several parts named file. Send one, or use a /batch route.")
    return files[0].data


def named_files(body: bytes, content_type: bytes, name: bytes, most: int) -> list[Part]:
    parts = _parts(body, content_type, most) if content_type[:10].lower() == b"multipart/" else []
    files = [part for part in parts if part.name == name]
    if not files:
        field = name.decode()
        raise BadInput(f"The body has no part named {field}. Send one as in curl -F {field}=@PATH.")
    if len(files) < len(parts):  # An option sent as a form field would be ignored unnoticed.
        raise BadInput(
            f"Every part must be named {name.decode()}. Options go in the query, as in ?top_k=3."
        )
    return files


def _parts(body: bytes, content_type: bytes, most: int) -> list[Part]:
    """The body is whole already, so one search splits it, far quicker than a streaming parser."""
    boundary = parse_options_header(content_type)[1].get(b"boundary", b"")
    _preamble, *pieces = (b"\r\n" + body).split(b"\r\n--" + boundary, most + 1)
    if not boundary or not pieces or not pieces.pop().startswith(b"--"):
        if boundary and len(pieces) == most:
            raise TooLarge(f"The body has over {most} parts. Send fewer files at once.")
        raise MaitreError(
            "The multipart body is empty, cut short or malformed. Let the client set Content-Type "
            "and its boundary, as curl -F file=@PATH does."
        )
    parts = []
    for piece in pieces:
        head, _, data = piece.partition(b"\r\n\r\n")
        disposition = _DISPOSITION.search(head, 0, _LONGEST_HEAD)
        fields = parse_options_header(disposition[1])[1] if disposition else {}
        filename = fields.get(b"filename", b"").decode(errors="replace")
        parts.append(Part(fields.get(b"name", b""), filename, data))
    return parts
