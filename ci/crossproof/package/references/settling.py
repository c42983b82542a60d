"""Settles each stimulus's calls: `edges` loses those on which the reference is undefined."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from crossproof.formats.results import Failure
from crossproof.package.expected import Expected, Question, Undefined
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus
from crossproof.package.references.dispatch import compute_expected, stored_outputs
from crossproof.package.references.unrolling import unroll
from crossproof.records import Call
from crossproof.tensors.spec import is_float


@dataclass(frozen=True)
class Settled:
    question: Question
    """With the calls that remain."""
    expected: Expected | Failure
    warnings: tuple[str, ...] = ()


def settle(host: HostRuns, questions: Mapping[Stimulus, Question]) -> dict[Stimulus, Settled]:
    """A model may have state, so the calls that remain are computed afresh."""
    settled: dict[Stimulus, Settled] = {}
    left_out: dict[Stimulus, dict[str, str]] = {stimulus: {} for stimulus in questions}
    waiting = dict(questions)
    while waiting:
        wanted = {stimulus: _within_reach(stimulus, q) for stimulus, q in waiting.items()}
        asked = unroll(host, wanted)
        remaining, waiting = waiting, {}
        for stimulus, found in compute_expected(host, asked).items():
            if isinstance(found, Expected) and len(asked[stimulus].calls) < len(
                wanted[stimulus].calls
            ):
                found = _not_unrolled(stimulus, len(asked[stimulus].calls))
            if (
                isinstance(found, Expected)
                and stimulus.input_set.is_edges
                and not found.is_at_fault
            ):
                found = _without_numbers(found) or found
            if not isinstance(found, Undefined):
                warnings = (
                    *_warnings(left_out[stimulus]),
                    *_cut_short(remaining[stimulus], wanted[stimulus]),
                )
                settled[stimulus] = Settled(asked[stimulus], found, warnings)
                continue
            question = remaining[stimulus]
            reasons = sorted(found.reasons.items())
            if question.feed.state or question.prepared.keeps_state:
                del reasons[1:]  # The rest may only have inherited its state.
            left_out[stimulus] |= {question.calls[i].name: why for i, why in reasons}
            calls = [call for call in question.calls if call.name not in left_out[stimulus]]
            if calls and stimulus.program.model.stored_outputs is None:
                waiting[stimulus] = question.with_calls(calls)
            else:
                message = "\n".join(_warnings(left_out[stimulus]))
                settled[stimulus] = Settled(
                    asked[stimulus], Failure(status="skip", message=message)
                )
    return {stimulus: _unless_all_fail(stimulus, settled) for stimulus in questions}


def _within_reach(stimulus: Stimulus, question: Question) -> Question:
    """Less the calls that the program cannot make, or its reference cannot follow."""
    program, count = stimulus.program, len(question.calls)
    if program.model.stored_outputs is not None:
        stored = stored_outputs(stimulus, question)
        count = count if isinstance(stored, Failure) else len(stored)
    elif program.is_called_once or not ("calls" in program.checks or question.feed.is_sequence):
        count = 1
    return question.with_calls(question.calls[:count])


def _cut_short(whole: Question, made: Question) -> tuple[str, ...]:
    if not whole.feed.is_sequence or len(made.calls) > 1 or len(whole.calls) == 1:
        return ()
    return (
        "it keeps state, which one call does not test. Store the outputs of "
        f"{len(whole.calls)} calls, along one more leading axis.",
    )


def _not_unrolled(stimulus: Stimulus, call: int) -> Failure:
    return Failure(
        status="error",
        message=f"{stimulus.program.model.shown_path}: in call {call:,}, the reference gave "
        "no state of the type and size that the signature has.",
    )


def _without_numbers(expected: Expected) -> Undefined | None:
    reasons = {i: why for i, call in enumerate(expected.read()) if (why := _no_numbers(call))}
    # With state, one NaN would be in every later call too.
    return Undefined(dict(list(reasons.items())[:1])) if reasons else None


def _no_numbers(outputs: Call) -> str:
    floats = [each for each in outputs if is_float(each.dtype.name) and each.size]
    if any(np.isnan(each).any() for each in floats):
        return "it gives NaN"
    is_all = bool(floats) and len(floats) == len(outputs)
    return "it gives only infinities" if is_all and all(np.isinf(f).all() for f in floats) else ""


def _warnings(left_out: Mapping[str, str]) -> tuple[str, ...]:
    if not left_out:
        return ()
    reason = next(iter(left_out.values())).removesuffix(".")
    return (
        f"Left out, because the reference is undefined on them: {', '.join(left_out)}. "
        f"On {next(iter(left_out))}: {reason}. `ranges` can say which values the model takes.",
    )


def _unless_all_fail(stimulus: Stimulus, settled: Mapping[Stimulus, Settled]) -> Settled:
    """A reference that fails on every other set as well is broken, rather than undefined."""
    own = settled[stimulus]
    if not (isinstance(own.expected, Failure) and own.expected.status == "skip"):
        return own
    siblings = (Stimulus(stimulus.program, each) for each in stimulus.program.model.input_sets)
    others = [settled[each].expected for each in siblings if each != stimulus and each in settled]
    if others and all(isinstance(each, Failure) for each in others):
        return replace(own, expected=others[0])
    return own
