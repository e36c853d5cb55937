"""Errors that the caller can mend. Each message names the cause and the remedy."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from pydantic import ValidationError


class MaitreError(Exception):
    status = 400
    headers: ClassVar[Mapping[str, str]] = {}


class BadInput(MaitreError):
    status = 422


class BadKey(MaitreError):
    status = 401
    headers: ClassVar = {"WWW-Authenticate": "Bearer"}


class NotFound(MaitreError):
    status = 404


class Stalled(MaitreError):
    status = 408
    headers: ClassVar = {"Connection": "close"}


class TooLarge(MaitreError):
    status = 413


class UnsupportedFormat(MaitreError):
    status = 415


class Unavailable(MaitreError):
    status = 503
    headers: ClassVar = {"Retry-After": "1"}


class BrokenModel(MaitreError):
    """A model version on disk cannot be served."""


def explain(error: ValidationError, known: Iterable[str] | None = None) -> str:
    """Say which fields are wrong and why, without their values or any name that is not `known`."""
    faults = []
    for fault in error.errors(include_input=False)[:3]:
        if fault["type"] == "extra_forbidden" and known is not None:
            faults.append(f"There is an unknown field; the fields are {', '.join(known)}.")
        else:
            field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in fault["loc"])
            reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
            faults.append(f"{field[1:]}: {reason}." if field else f"{reason}.")
    return " ".join(dict.fromkeys(faults))
