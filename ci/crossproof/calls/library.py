"""What a test holds: a library, its functions, and the outcome of each call."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from crossproof.base.errors import choices_remedy
from crossproof.base.wording import at_most, counted
from crossproof.calls import numbers
from crossproof.calls.connection import as_the_test_found
from crossproof.calls.errors import CallFailed, Refusal
from crossproof.calls.journal import Journal
from crossproof.calls.pointers import Pointer
from crossproof.calls.saving import Output, save_bundle
from crossproof.calls.session import Made, Session
from crossproof.config.project import Tolerance
from crossproof.formats.interface import NUMBERS
from crossproof.formats.results import Failure, Metrics
from crossproof.tensors.spec import DTYPE_CODES, MAX_RANK, describe

_RETURNED = "return"
_NAMES_SHOWN = 30


class Call:
    """What one call gave: its return `value`, and its `metrics`."""

    def __init__(self, session: Session, made: Made, title: str) -> None:
        self._session, self._made, self._title = session, made, title
        self.value: Any = made.value
        self.metrics: Metrics = made.metrics
        """`instructions`, `cycles`, `stack` and `heap`. Each is None where it is not measured."""

    def __repr__(self) -> str:
        return f"<{self._title}{'' if self.value is None else f' = {self.value!r}'}>"

    def __bool__(self) -> bool:
        raise TypeError("A call is neither true nor false. Test its `value`.")

    def __eq__(self, other: object) -> bool:
        # Otherwise `assert library.f() != ERROR` would hold whatever it returned.
        raise TypeError("A call cannot be compared. Compare its `value`.")

    __hash__ = object.__hash__

    def save(
        self,
        path: str | PathLike[str],
        expected: Mapping[str, Any],
        *,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> Path:
        """Writes a bundle that makes the test's calls up to this one, and compares its outputs.

        `expected` has an array for any of its array parameters, and a number for "return".
        """
        __tracebackhide__ = True
        if not expected:
            raise ValueError("`expected` is empty, so a replay would have nothing to compare.")
        outputs = [self._output(name, value) for name, value in expected.items()]
        tolerance = Tolerance(rtol=rtol, atol=atol)
        return save_bundle(Path(path), self._session.library, self._made.moment, outputs, tolerance)

    def _save_rejected(self, path: Path, why: str) -> Path:
        """For a test that failed after this call, on values that only it knows."""
        message = as_the_test_found(f"The test failed after {self._title}:\n{why}")
        ending = Failure(status="mismatch", message=message)
        return save_bundle(path, self._session.library, self._made.moment, ending)

    def _output(self, name: str, value: Any) -> Output:
        location, result = self._made.result
        known = {key: (at, each.array) for key, (at, each) in self._made.arrays.items()}
        if result.kind in NUMBERS:
            known[_RETURNED] = location, np.zeros((), numbers.dtype_of(result))
        known = {
            key: (at, like)
            for key, (at, like) in known.items()
            if like.dtype.name in DTYPE_CODES and like.ndim <= MAX_RANK
        }
        if name not in known:
            raise ValueError(f"`expected` has {name!r}. {choices_remedy(name, known)}")
        (location, like), given = known[name], np.asarray(value)
        wanted = given.astype(like.dtype)
        if given.shape != like.shape or (like.dtype.kind in "biu" and (wanted != given).any()):
            shape = describe(like.dtype.name, like.shape)
            raise ValueError(f"`expected` has values for {name!r} that do not fit its {shape}.")
        return Output(name, location, wanted)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Function(Pointer):
    """Calls a function on the target. As an argument, it is a pointer to that function."""

    _session: Session
    _journal: Journal

    def __repr__(self) -> str:
        return f"<{self._prototype}>"

    @property
    def _prototype(self) -> str:
        assert self._symbol is not None
        interface = self._session.library.interface
        return interface.prototype(interface.symbols[self._symbol])

    def __call__(self, /, *arguments: Any, **named: Any) -> Call:
        __tracebackhide__ = True
        assert self._symbol is not None
        name = self._session.library.interface.symbols[self._symbol].name
        try:
            bound = self._bound(arguments, named)
            title = f"{name}({', '.join(f'{key}={_brief(each)}' for key, each in bound.items())})"
            call = Call(self._session, self._session.call(self._symbol, bound, title), title)
        except Refusal as refusal:
            raise refusal.kind(f"{refusal}\nThe prototype is: {self._prototype}") from None
        except CallFailed as failed:
            save = failed.save
            self._journal.note_call(lambda path, _: save(path))
            raise failed.with_traceback(None) from None
        self._journal.note_call(call._save_rejected)
        return call

    def _bound(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        assert self._target
        if why := self._session.library.interface.why_uncallable(self._target):
            raise Refusal(f"It cannot be called, since {why}. Wrap it in a function that can.")
        names = [each.name for each in self._target.members]
        names = [
            name if name and names.count(name) == 1 else f"argument {number}"
            for number, name in enumerate(names, 1)
        ]
        if (given := len(arguments) + len(named)) != len(names):
            raise Refusal(f"It takes {counted(len(names), 'argument')}, and was given {given}.")
        rest = names[len(arguments) :]
        if unknown := [key for key in named if key not in rest]:
            remedy = choices_remedy(unknown[0], rest)
            raise Refusal(f"`{unknown[0]}` is no parameter, or is given twice. {remedy}")
        return dict(zip(names, [*arguments, *(named[key] for key in rest)], strict=True))


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return describe("struct" if value.dtype.names else value.dtype.name, value.shape)
    if isinstance(value, Mapping | list | tuple):
        return "{...}" if isinstance(value, Mapping) else "[...]"
    return repr(value) if isinstance(value, Pointer) else numbers.described(value)


class Library:
    """Has the functions of its sources as attributes, and a pointer to each of their variables.

    `library["dsp::fir"]` takes any name. It has no methods, since a function may have any name.
    """

    def __init__(self, session: Session, journal: Journal) -> None:
        self.__library = library = session.library
        self.__by_name: dict[str, list[Pointer]] = defaultdict(list)
        self.__linker_names: dict[Pointer, str] = {}
        for index, symbol in enumerate(library.interface.symbols):
            ctype = library.interface.types[symbol.type]
            each = Pointer(None, 0, ctype, session, index)
            if ctype.kind == "function":
                each = Function(None, 0, ctype, session, index, _session=session, _journal=journal)
            self.__linker_names[each] = symbol.linker_name
            for name in {symbol.name, symbol.linker_name, _last_part(symbol.name)}:
                self.__by_name[name].append(each)

    def __repr__(self) -> str:
        case = self.__library.case
        return f"<library of {case.program.model.shown_path} on {case.target.name}>"

    def __dir__(self) -> list[str]:
        return [name for name in self.__names() if name.isidentifier()]

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        if name.startswith(("__", "_Library__")) and name not in vars(self).get(
            "_Library__by_name", ()
        ):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Any:
        __tracebackhide__ = True
        found = self.__by_name.get(name, [])
        exact = [each for each in found if self.__linker_names[each] == name]
        if len(found := exact or found) == 1:
            return found[0]
        if found:
            choices = "".join(f'\n  library["{self.__linker_names[e]}"]  {e!r}' for e in found)
            raise AttributeError(f"`{name}` may mean several things. Choose one:{choices}")
        raise AttributeError(self.__why_not(name))

    def __names(self) -> list[str]:
        return sorted({_last_part(each.name) for each in self.__library.interface.symbols})

    def __why_not(self, name: str) -> str:
        how = f'give expose=["{name}"] to build(), with the file that has its prototype first'
        if name in map(_last_part, self.__library.interface.undescribed):
            why = "is static or inline, or has no prototype in any debug information"
            return f"`{name}` {why}. To reach it, {how}."
        names = self.__names()
        remedy = choices_remedy(name, names)
        if len(names) > _NAMES_SHOWN:
            remedy = f"{remedy.partition(': ')[0]}: {', '.join(at_most(_NAMES_SHOWN, names))}."
        return f"The library has no `{name}`. {remedy}\nIf it is static or inline, {how}."


def _last_part(name: str) -> str:
    return name.partition("<")[0].rpartition("::")[2]
