"""Works out whole-number expressions, such as `(N - 3) / 2 + 1`, as C would."""

import ast
import operator
from collections.abc import Callable

_MAX_CHARACTERS = 200
_MAX_BITS = 64
_FUNCTIONS = {"min": min, "max": max}


def _quotient(left: int, right: int) -> int:
    if right == 0:
        raise ValueError("it divides by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _shift_count(count: int) -> int:
    if not 0 <= count <= _MAX_BITS:
        raise ValueError(f"it shifts by {count} bits")
    return count


_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _quotient,
    ast.FloorDiv: _quotient,
    ast.Mod: lambda left, right: left - right * _quotient(left, right),
    ast.LShift: lambda left, right: left << _shift_count(right),
    ast.RShift: lambda left, right: left >> _shift_count(right),
}


class NotArithmetic(ValueError):
    def __init__(self) -> None:
        super().__init__("only whole numbers, + - * / % << >>, brackets, min and max can be used")


def evaluate(text: str) -> int:
    if len(text) > _MAX_CHARACTERS or not text.isprintable() or {*text} & {*"#'\"\\"}:
        raise NotArithmetic
    try:
        return _value(ast.parse(text.strip(), mode="eval").body)
    except SyntaxError as error:
        raise NotArithmetic from error


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            return number
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_value(operand) if isinstance(sign, ast.USub) else _value(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
        case ast.Call(func=ast.Name(id=name), args=[_, *_], keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](map(_value, node.args))
    raise NotArithmetic
