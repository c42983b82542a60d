"""Writes a function's call, and what makes the compiler refuse one that does not suit it."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crossproof.config.signature import DeclaredSignature, number_in
from crossproof.frontends import c_values
from crossproof.frontends.c.arguments import Argument, c_type, literal

_CONVERSIONS = ("conversion", "sign-conversion", "float-conversion", "overflow")
# GCC and Clang each lack some of the other's warnings, and a model may have -pedantic-errors.
_NEVER_WANTED = ("pragmas", "unknown-warning-option", "pedantic")
_STAND_INS = {"integer": "crossproof_one * crossproof_one", "real": "crossproof_one * 0.5"}


@dataclass(frozen=True)
class Call:
    function: str
    signature: DeclaredSignature
    arguments: Sequence[Argument]
    is_c: bool

    def checks(self) -> str:
        """For C, where GCC only warns of a wrong argument. It adds no code to the image."""
        if not self.is_c:
            return ""
        exact = self._probe(each.probe for each in self.arguments)
        if returned := self._returned():
            _, name, remark = returned
            exact = f"{name} crossproof_value = {remark} {exact}    (void)crossproof_value;\n"
        body = _warning_as("error", ("int-conversion", "address", *_CONVERSIONS), f"    {exact}")
        if any(each.kind in _STAND_INS for each in self.arguments):
            # No number is said to overflow a bool, and no fraction an enum.
            products = self._probe(_STAND_INS.get(each.kind, each.probe) for each in self.arguments)
            infinities = self._probe(
                "__builtin_inf()" if each.kind == "real" else each.probe for each in self.arguments
            )
            errors = _warning_as(
                "error", ("int-in-bool-context", "overflow"), f"    {products}    {infinities}"
            )
            body += _warning_as("ignored", _CONVERSIONS, errors)
        return (
            "\n__attribute__((unused)) static __inline__ void crossproof_check_call(void) {\n"
            "    void *crossproof_any = &crossproof_any;\n"
            f"    int crossproof_one = crossproof_any != 0;\n    (void)crossproof_one;\n{body}}}\n"
        )

    def statements(self) -> str:
        function = self.function
        # Through a volatile pointer, the function stays whole for backtraces and for the metrics.
        if self.is_c:
            pointer = f"    __typeof__({function}) *volatile crossproof_function = {function};\n"
        else:
            pointer = f"    auto *volatile crossproof_function = &{function};\n"
        texts = (each.c if self.is_c else each.cxx for each in self.arguments)
        call = f"crossproof_function({self._listed(texts)})"
        if returned := self._returned():
            index, name, remark = returned
            value = call if self.is_c else f"{name}{{{remark} {call}}}"
            text = f"    *({name} *)crossproof_outputs[{index}] = {value};\n"
        else:
            text = self._with_status(call) if self.signature.success else f"    {call};\n"
        text = text if self.is_c else _warning_as("error", ("narrowing",), text)
        return pointer + _warning_as("ignored", (*_CONVERSIONS, "braced-scalar-init"), text)

    def _returned(self) -> tuple[int, str, str] | None:
        """The output's position, its type, and a remark for an error to quote."""
        for index, spec in enumerate(self.signature.outputs):
            if spec.returned:
                remark = _remark(f"the `returned` output's {spec.dtype} must hold any return value")
                return index, c_type(spec.dtype, cxx=not self.is_c), remark
        return None

    def _listed(self, texts: Iterable[str]) -> str:
        """A line for each, since that is what an error quotes."""
        pairs = enumerate(zip(texts, self.arguments, strict=True), 1)
        lines = (
            f"\n        {text}{',' * (number < len(self.arguments))} {_remark(each.need)}"
            for number, (text, each) in pairs
        )
        return f"{''.join(lines)}\n    "

    def _probe(self, texts: Iterable[str]) -> str:
        last = _remark("each of `arguments` must suit its parameter, and no pointer suits a bool")
        return f"({self.function})({self._listed(texts)}); {last}\n"

    def _with_status(self, call: str) -> str:
        written = self.signature.success
        number = number_in({"true": "1", "false": "0"}.get(written, written))
        wanted = written if number is None else literal(number)
        told = written if number is not None else f"{written} (%lld)"
        message = f"{self.function} returned %lld, and `success` is {told}."
        report = f"\ncrossproof-failure: {json.dumps({'status': 'error', 'message': message})}"
        values = "crossproof_status" + ", crossproof_success" * (number is None)
        declare, check = (
            ("__auto_type", "_Static_assert") if self.is_c else ("auto", "static_assert")
        )
        sample = "crossproof_returned" if self.is_c else "decltype(crossproof_returned){}"
        return f"""\
    {declare} crossproof_returned = {_remark("`success` needs a return value")} {call};
    {check}(__builtin_classify_type({sample}) < 5,
        "`success` needs a function that returns an integer, an enum or a bool");
    const long long crossproof_status = (long long)crossproof_returned;
    const long long crossproof_success = (long long){wanted}; {_remark("the value of `success`")}
    if (crossproof_status != crossproof_success)
        return crossproof_fail({c_values.string(report)}, {values});
"""


def _remark(text: str) -> str:
    """A tensor's name may be anything."""
    return "/* " + re.sub(r"[^ -~]|[*?\\]", "_", text) + " */"


def _warning_as(level: str, names: Iterable[str], code: str) -> str:
    settings = [*(("ignored", each) for each in _NEVER_WANTED), *((level, each) for each in names)]
    lines = "".join(f'#pragma GCC diagnostic {how} "-W{name}"\n' for how, name in settings)
    return f"#pragma GCC diagnostic push\n{lines}{code}#pragma GCC diagnostic pop\n"
