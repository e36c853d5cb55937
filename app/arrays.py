"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""An upright sRGB image: uint8 of shape (height, width, 3)."""

Tensor = NDArray[np.float32]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
