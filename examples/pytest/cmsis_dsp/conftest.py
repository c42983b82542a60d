import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

SOURCES = (
    "arm_{dot_prod_q15,fir_q15,fir_init_q15,mat_mult_f32,cfft_f32,cfft_radix8_f32,bitreversal2,"
    "common_tables,const_structs}.c"
)


@pytest.fixture(scope="session")
def cmsis_folder(pytestconfig):
    """Downloads the package once, and keeps it in pytest's cache."""
    cache = pytestconfig.cache.mkdir("cmsis-dsp")
    with FileLock(cache / "lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
        if not (cache / "1.10.3").exists():
            pin = Path(__file__).with_name("source.txt")
            download = ["download", "--no-deps", "--no-binary=cmsisdsp", "--requirement", pin]
            subprocess.run([sys.executable, "-m", "pip", *download], cwd=scratch, check=True)
            shutil.unpack_archive(next(Path(scratch).glob("*.tar.gz")), scratch)
            next(Path(scratch).glob("cmsisdsp-*/")).rename(cache / "1.10.3")
    return cache / "1.10.3"


@pytest.fixture(scope="session")
def dsp(crossproof_target, cmsis_folder):
    return crossproof_target.build(
        cmsis_folder / "Source/*" / SOURCES,
        include_dirs=[cmsis_folder / "Include", cmsis_folder / "PrivateInclude"],
        # The first stands in for CMSIS-Core, which the package lacks.
        defines=["__GNUC_PYTHON__", "ARM_MATH_LOOPUNROLL"],
    )
