"""The types of the numbers that pass between packages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# (rows, features): an Array, or a SciPy csr_array. SciPy ships no types that could say so.
Matrix: TypeAlias = Any
