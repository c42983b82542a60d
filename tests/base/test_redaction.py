"""Where a value from the environment is replaced in text, and where it is not."""

import json
import shlex
import textwrap
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossproof.base.redaction.secrets import Secrets
from crossproof.config.project import Make

TOKEN = "ghp_Zq8x3LmN0pR7sT2vW9yB4cD6fH1jK5"
AWKWARD = 'it\'s a "pass\\word" $5 & é/+='
PEM = "-----BEGIN KEY-----\nMIIBVgIBADANBgkqhkiG9w0B\nAQEFAASCAUAwggE8AgEAAkEA\n-----END KEY-----\n"


def secrets(run=("x",), **values):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.setenv(name, value)
        known = Secrets()
        known.learn(Make(run=run, variables={name: [f"${{env.{name}}}"] for name in values}))
    return known


@pytest.mark.parametrize("value", [TOKEN, AWKWARD, PEM.strip(), "hunter2", "p@ss", r"C:\new\table"])
@pytest.mark.parametrize(
    "spell",
    [
        str,
        shlex.quote,
        lambda text: shlex.quote(shlex.quote(text)),
        lambda text: "'" + text.replace("'", "'\\''") + "'",
        json.dumps,
        repr,
        quote,
        quote_plus,
    ],
)
def test_a_value_is_found_however_it_is_quoted(value, spell):
    hidden = secrets(T=value).hidden(f"bad key {spell(value)} here")
    assert hidden.replace("'", "").replace('"', "") == "bad key ${env.T} here"


@pytest.mark.parametrize(
    ("value", "text", "hidden"),
    [
        (TOKEN, f"a{TOKEN}z", "a${env.T}z"),
        (TOKEN, f"key {TOKEN[:12]}...", "key ${env.T}..."),
        (TOKEN, f"...{TOKEN[-11:]}: no", "...${env.T}: no"),
        (TOKEN, textwrap.fill(TOKEN, 7, subsequent_indent="  "), "${env.T}"),
        (f"Bearer {TOKEN}", f"bad {TOKEN}", "bad ${env.T}"),
        (f"{TOKEN}\n", f"<{TOKEN}>", "<${env.T}>"),
        ("open sesame now", "CMake Error:\n  open sesame\n  now.", "CMake Error:\n  ${env.T}."),
        (PEM, "2: AQEFAASCAUAwggE8AgEAAkEA", "2: ${env.T}"),
        ("caf\udce9-secret", "caf\ufffd-secret", "${env.T}"),
        ("4711", "pin 4711, -p4711, 47110 or 0.4711", "pin ${env.T}, -p${env.T}, 47110 or 0.4711"),
        ("1", "a.c:1:1: -DT=1 T=1 T=12 AT=1", "a.c:1:1: -DT=${env.T} T=${env.T} T=12 AT=1"),
        ("error", "a.c:3: error: T=error", "a.c:3: error: T=${env.T}"),
        ("arm-none-eabi-gcc", "/arm-none-eabi/arm-none-eabi-ld", "/arm-none-eabi/arm-none-eabi-ld"),
        ("-Os -ffunction-sections", "cc -ffunction-sections", "cc -ffunction-sections"),
    ],
)
def test_what_is_replaced(value, text, hidden):
    assert secrets(T=value).hidden(text) == hidden


def test_output_that_was_cut_keeps_no_beginning():
    assert secrets(T=TOKEN).hidden(f"key {TOKEN[:5]}", is_cut=True) == "key ${env.T}"


def test_one_value_in_another_or_overlapping_it():
    known = secrets(A="alpha-1234", B="alpha-1234-beta-5678", C="5678-gamma")
    assert known.hidden("alpha-1234-beta-5678 alpha-1234") == "${env.B} ${env.A}"
    assert known.hidden("alpha-1234-beta-5678-gamma") == "${env.B}${env.C}"


def test_a_placeholder_is_not_replaced_again():
    known = secrets(TOKEN="TOKEN")
    assert known.hidden(known.hidden("a TOKEN")) == "a ${env.TOKEN}"


def test_an_escaped_placeholder_asks_for_nothing(monkeypatch):
    monkeypatch.setenv("T", TOKEN)
    assert not secrets(run=["$${env.T}"])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=12))
def test_no_long_value_is_left(value):
    value = f"a{value}z"
    assert value not in secrets(T=value).hidden(f"({value}) {value}")
