"""Images made for the tests."""

import io

import numpy as np
from PIL import Image, ImageDraw


def encoded(image, form="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def quadrants(width=96, height=64):
    """Four colours, so that any turn, flip or swap of channels shows."""
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[: height // 2, : width // 2] = (220, 30, 30)
    pixels[: height // 2, width // 2 :] = (30, 200, 30)
    pixels[height // 2 :, : width // 2] = (30, 30, 220)
    pixels[height // 2 :, width // 2 :] = (240, 220, 40)
    return Image.fromarray(pixels)


def shape(kind, rng, size=48):
    image = Image.new("RGB", (size, size), tuple(rng.integers(170, 255, 3).tolist()))
    left, top = rng.uniform(0.1, 0.3, 2) * size
    box = (left, top, left + 0.55 * size, top + 0.55 * size)
    draw = ImageDraw.Draw(image)
    draw.ellipse(box, (200, 30, 30)) if kind == "disc" else draw.rectangle(box, (30, 30, 200))
    return image
