"""Names for the kinds of array that pass between layers."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Colour = NDArray[np.uint8]
Depth = NDArray[np.float32]
Vector = tuple[float, float, float]
