"""The files in a request's body. They are held in memory and never written anywhere."""

from dataclasses import dataclass

from python_multipart.multipart import MultipartParser, parse_options_header

from app.errors import BadInput, MaitreError, TooLarge

_SPARE_PARTS = 16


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
    dispositions: list[bytes] = []
    contents: list[list[bytes]] = []
    header: list[bytes] = []
    ended = []

    def on_part_begin() -> None:
        if len(contents) == most:
            raise TooLarge(f"The body has over {most} parts. Send fewer files at once.")
        dispositions.append(b"")
        contents.append([])

    def on_header_end() -> None:
        if header[0].lower() == b"content-disposition":
            dispositions[-1] = b"".join(header[1:])
        header.clear()

    try:
        MultipartParser(
            parse_options_header(content_type)[1][b"boundary"],
            {
                "on_part_begin": on_part_begin,
                "on_header_field": lambda data, start, end: header.append(data[start:end]),
                "on_header_value": lambda data, start, end: header.append(data[start:end]),
                "on_header_end": on_header_end,
                "on_part_data": lambda data, start, end: contents[-1].append(data[start:end]),
                "on_end": lambda: ended.append(True),
            },
        ).write(body)
        fields = [parse_options_header(disposition)[1] for disposition in dispositions]
    except (ValueError, LookupError):
        ended.clear()
    if not ended:
        raise MaitreError(
            "The multipart body is empty, cut short or malformed. Let the client set Content-Type "
            "and its boundary, as curl -F file=@PATH does."
        )
    return [
        Part(
            field.get(b"name", b""),
            field.get(b"filename", b"").decode(errors="replace"),
            b"".join(chunks),
        )
        for field, chunks in zip(fields, contents, strict=True)
    ]
