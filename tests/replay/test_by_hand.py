import re
import shlex
import socket
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from elftools.elf.elffile import ELFFile

from crossproof import records
from tests.support import COMMAND

pytestmark = pytest.mark.slow


def test_the_printed_commands_run_in_a_shell_even_after_another_replay(replay, bundles):
    printed = replay(bundles["hifi4"], "--print-command")
    assert (printed.status, (printed.out / "results.json").exists()) == (0, False)
    assert "# hifi4/open/c/broken/ones has nothing to run: build-error" in printed.stdout
    replay(bundles["thumbv6m"], "--case", "*/good/*")
    subprocess.run(["/bin/sh", "-ec", printed.stdout], env={}, check=True, timeout=600)
    written = printed.out.glob("cases/*/outputs.bin")
    firsts = [records.decode_calls(path.read_bytes())[0][0].flat[0] for path in written]
    assert sorted(firsts) == [1, 2, 2]


@pytest.mark.parametrize(
    ("flags", "words"), [((), "takes one case"), (("--case", "*/broken/*"), "no image to debug")]
)
def test_gdb_needs_one_case_with_an_image(replay, bundles, flags, words):
    run = replay(bundles["hifi4"], "--gdb", *flags)
    assert (run.status, words in run.stderr) == (2, True)


def connect(address, child):
    host, is_tcp, port = address.partition(":")
    while child.poll() is None:
        connection = socket.socket(socket.AF_INET if is_tcp else socket.AF_UNIX)
        if connection.connect_ex((host, int(port)) if is_tcp else address) == 0:
            connection.settimeout(600)
            return connection
        connection.close()
        time.sleep(0.05)
    pytest.fail(child.stdout.read())


def ask(connection, packet):
    """One exchange of gdb's remote protocol."""
    connection.sendall(f"${packet}#{sum(packet.encode()) % 256:02x}".encode())
    received = ""
    while not (reply := re.search(r"\$(.*)#..", received)):
        received += (chunk := connection.recv(4096).decode())
        assert chunk, "the emulator hung up"
    connection.sendall(b"+")
    return reply[1]


@pytest.mark.parametrize(("target", "on_port"), [("thumbv6m", 0), ("hifi4", 0), ("thumbv6m", 1)])
def test_gdb_stops_in_the_kernel(bundles, tmp_path, target, on_port):
    argv = [*COMMAND, "replay", bundles[target], "--gdb", "--case", "*/wrong/*", "--out", "o" * 120]
    if on_port:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            argv.append(f"--gdb-port={probe.getsockname()[1]}")
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as child:
        try:
            _, image, *_, remote = shlex.split(next(x for x in child.stdout if "remote" in x))
            with (tmp_path / image).open("rb") as file:
                symbols = ELFFile(file).get_section_by_name(".symtab")
                kernel = symbols.get_symbol_by_name("kernel")[0]["st_value"] & ~1
            address = remote.removeprefix("target remote ")
            with connect(address, child) as connection:
                if not on_port:
                    assert Path(address).resolve().parent.stat().st_mode & 0o077 == 0
                    children = psutil.Process(child.pid).children(recursive=True)
                    (qemu,) = (each for each in children if "-gdb" in each.cmdline())
                    assert qemu.net_connections("inet") == []
                assert ask(connection, f"Z1,{kernel:x},2") == "OK"
                assert ask(connection, "c").startswith("T05")
                assert ask(connection, "D") == "OK"
            assert "exited with status 0. Nothing was compared" in child.stdout.read()
        finally:
            child.terminate()
