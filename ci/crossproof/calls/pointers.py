"""The pointers that a test can hold and pass on."""

from dataclasses import dataclass
from typing import Any, Protocol

from crossproof.formats.interface import CType
from crossproof.tensors.spec import Array


class Origin(Protocol):
    """The library that an address or a symbol belongs to."""

    def read(self, pointer: "Pointer", count: int | None) -> Any: ...


@dataclass(frozen=True, eq=False, repr=False)
class Pointer:
    """A pointer into an array, to a library's variable or function, or to its other memory."""

    array: Array | None = None
    """The array that it points into, if it does."""
    offset: int = 0
    """In bytes, from the start of `array`. For other memory, the address."""
    _target: CType | None = None
    """None where the array's own dtype says."""
    _origin: Origin | None = None
    _symbol: int | None = None
    _run: object = None
    """The run of the library in which the address means something."""

    def read(self, count: int | None = None) -> Any:
        """The value that it points to, or `count` of them. A `char *` gives bytes up to a zero."""
        __tracebackhide__ = True
        if self._origin is None:
            raise TypeError("This pointer is into an array of the test's own. Index that.")
        return self._origin.read(self, count)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pointer) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[object, ...]:
        if self.array is not None:
            return (address_of(self.array) + self.offset,)
        return self._origin, self._symbol, self._run, self.offset

    def __repr__(self) -> str:
        kind = self._target.declaring("*") if self._target else "pointer"
        if self.array is not None:
            return f"<{kind} to byte {self.offset} of {self.array.dtype}{list(self.array.shape)}>"
        return f"<{kind} {self.offset:#x}>" if self._symbol is None else f"<{kind}>"


def address_of(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address
