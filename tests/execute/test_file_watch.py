"""In a process of its own, since a deadlock would leave no thread to notice it."""

import subprocess
import sys

WATCHED = """
import ctypes, os, subprocess
from crossproof.execute.file_watch import FileWatch

def work():
    # A PyDLL keeps Python's lock, as malloc and os.cpu_count do when they ask the same.
    assert ctypes.PyDLL(None).get_nprocs() > 0
    subprocess.run(["/bin/sh", "-c", "test -e asked; : < read"], close_fds=False)

watch = FileWatch()
watch.call(work, os.getcwd(), thorough=True)
print(*(f"{path} {use}" for path, use in watch.take()), sep="\\n")
"""


def test_the_c_library_may_read_its_own_files_in_the_watched_thread(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WATCHED], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    listed = set(done.stdout.splitlines())
    assert {"asked stat", "read read", "/etc/ld.so.cache peek"} <= listed, done.stderr
