"""A series to the input of a network that predicts one step from a fixed window."""

import numpy as np
from pydantic import BaseModel

from app.arrays import Floats, Tensor


class WindowInput(BaseModel, frozen=True, extra="forbid"):
    """Min-max scaling, with the least and greatest value of the training data."""

    length: int
    low: float
    high: float

    def scale(self, values: Floats) -> Tensor:
        """Bridge the gaps and scale. Values far outside the training range are cut off."""
        present = np.flatnonzero(~np.isnan(values))
        scaled = ((values[present] - self.low) / (self.high - self.low)).clip(-10, 10)
        return np.asarray(np.interp(np.arange(len(values)), present, scaled), np.float32)

    def unscale(self, scaled: Floats) -> Floats:
        return scaled.astype(np.float64) * (self.high - self.low) + self.low
