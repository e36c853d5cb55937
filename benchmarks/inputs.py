"""Drawn requests, with a camera's noise so that they cost as much to decode as photos."""

import io
import json

import numpy as np
from PIL import Image

from examples.draw import daily_load, plate, speed_limit


def photo(image: Image.Image, size: tuple[int, int], form: str = "JPEG") -> bytes:
    pixels = np.asarray(image.resize(size), np.int16)
    noise = np.random.default_rng(0).integers(-7, 8, (*pixels.shape[:2], 1), np.int16)
    buffer = io.BytesIO()
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(buffer, form, quality=88)
    return buffer.getvalue()


def sign_crops() -> list[bytes]:
    limits = ("30", "50", "60", "70", "80")
    return [photo(speed_limit(text), (side, side)) for text in limits for side in (36, 44, 50, 62)]


def plates(size: tuple[int, int]) -> list[bytes]:
    return [photo(plate(dirty), size) for dirty in (True, False)]


def forecast_request(points: int = 4096, horizon: int = 288) -> bytes:
    values = daily_load(points / 288 + 1, 288)[:points].tolist()
    return json.dumps(
        {"values": values, "step": "5min", "start": "2024-01-01T00:00:00Z", "horizon": horizon}
    ).encode()
