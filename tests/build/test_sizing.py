import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from crossproof.build.sizing import Sizing
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.formats.elf import Elf


def test_links_of_the_same_objects_do_not_spoil_each_other(tmp_path):
    output = tmp_path / "sizing.elf"

    def slow_link(step, cache):
        shutil.copy(sys.executable, output)
        time.sleep(0.05)
        return Outcome(step, Ending.EXITED, 0, "")

    sizing = Sizing(SimpleNamespace(run=slow_link), runtimes=None, sources={})
    link = Step(["ld"], tmp_path)
    with ThreadPoolExecutor(4) as threads:
        sizes = list(threads.map(lambda _: sizing._measured(link, output, cache=False), range(4)))
    shutil.copy(sys.executable, output)
    assert sizes == [Elf.read(output).footprint] * 4
