"""Operators that the official runtime lacks, and a project's own build of ExecuTorch."""

import re
import shutil
import subprocess

import pytest
import yaml

from tests.support import REPOSITORY, crossproof, install, write_project

pytestmark = pytest.mark.slow
EXAMPLE = REPOSITORY / "examples" / "executorch"
KERNEL = (EXAMPLE / "soft_clip.cpp").read_text()
STORED = {"inputs": ["ones"], "reference": {"outputs": {"ones": "soft_clip.ones.npy"}}}


def copy_of_example(folder):
    return shutil.copytree(
        EXAMPLE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build")
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = copy_of_example(tmp_path_factory.mktemp("custom"))
    config = yaml.safe_load((folder / "crossproof.yaml").read_text())
    wrong = KERNEL.replace("    return out;", "#ifdef __aarch64__\ny[3] = 0;\n#endif\nreturn out;")
    config["models"] += [
        {"path": "soft_clip.pte", "name": "wrong", "sources": ["wrong.cpp"]},
        {"path": "soft_clip.pte", "name": "missing"},
        {"path": "soft_clip.pte", "name": "missing_on_target", **STORED},
    ]
    return crossproof(write_project(folder, config, {"wrong.cpp": wrong}), "test")


def test_the_example_agrees_with_the_host_and_with_pytorch(run):
    assert run.statuses(name="soft_clip") == {"pass"}
    assert run.statuses(name="dense") == {"pass"}
    assert run.statuses(name="soft_clip_against_pytorch") == {"pass"}


def test_a_kernel_that_is_wrong_on_the_target_is_caught(run):
    assert run.statuses(name="wrong") == {"mismatch"}


@pytest.mark.parametrize("name", ["missing", "missing_on_target"])
def test_a_missing_kernel_is_named(run, name):
    result = run.one(name=name, inputs="ones")
    assert result["status"] == "error"
    assert "no kernel for example::soft_clip.out" in result["message"]


def own_prefix(folder, package):
    """No registry has ExecuTorch's source, so this is only the shape of an install from it."""
    path = folder / "prefix" / "lib" / "cmake" / "ExecuTorch" / "executorch-config.cmake"
    path.parent.mkdir(parents=True)
    include = install("executorch").paths["prefix"] + "/include"
    headers = f"{include};{include}/executorch/runtime/core/portable_type/c10"
    path.write_text(f'set(EXECUTORCH_INCLUDE_DIRS "{headers}")\n{package}')
    return [f"-I{each}" for each in headers.split(";")]


def own_runner(target, **settings):
    variables = {"EXECUTORCH_PREFIX": "${here}/prefix"}
    runner = {"extends": "executorch", "targets": {target: {"variables": variables, **settings}}}
    models = [{"path": "soft_clip.pte", **STORED}]
    return {"targets": [target], "models": models, "define": {"runners": {"mine": runner}}}


def test_an_own_prefix_with_an_operator_library(tmp_path):
    """The package asks for the library whole, as ExecuTorch's does, and so does `keep`."""
    folder, gcc = copy_of_example(tmp_path), install("aarch64-gcc").paths
    lib, archive = install("executorch-aarch64").paths["prefix"] + "/lib", "libbackend_ops_lib.a"
    includes = own_prefix(
        folder,
        f"""
        add_library(executorch INTERFACE IMPORTED)
        target_link_libraries(executorch INTERFACE
          "{lib}/libexecutorch.so" "{lib}/libexecutorch_kernels_optimized.so")
        add_library(backend_ops_lib STATIC IMPORTED)
        set_target_properties(backend_ops_lib PROPERTIES
          IMPORTED_LOCATION "{folder}/{archive}"
          INTERFACE_LINK_OPTIONS
            "SHELL:LINKER:--whole-archive \\"{folder}/{archive}\\" LINKER:--no-whole-archive")
        """,
    )
    flags = ["-std=c++17", "-DC10_USING_CUSTOM_GENERATED_MACROS", *includes]
    subprocess.run([gcc["cxx"], *flags, "-c", "soft_clip.cpp"], cwd=folder, check=True)
    subprocess.run([gcc["ar"], "rcs", archive, "soft_clip.o"], cwd=folder, check=True)
    config = own_runner("aarch64", keep=["backend_ops_lib"])
    result = crossproof(write_project(folder, config), "test").one()
    assert (result["runner"], result["status"]) == ("mine", "pass"), result["message"]


@pytest.mark.parametrize("target", ["thumbv6m", "hifi4"])
def test_on_bare_metal_the_engine_lacks_nothing_but_executorch(tmp_path, target):
    own_prefix(copy_of_example(tmp_path), "add_library(executorch INTERFACE IMPORTED)")
    run = crossproof(write_project(tmp_path, own_runner(target)), "test")
    assert (run.one()["runner"], run.one()["status"]) == ("mine", "build-error")
    missing = set(re.findall(r"undefined reference to `(.*)'", run.log(run.one())))
    assert any("Program::load" in name for name in missing), run.one()["message"]
    assert [name for name in missing if "executorch::" not in name] == []


def test_a_wrong_prefix_is_named(tmp_path):
    run = crossproof(write_project(copy_of_example(tmp_path), own_runner("aarch64")), "test")
    assert run.one()["status"] == "build-error"
    assert "prefix holds no executorch-config.cmake" in run.one()["message"]


def test_a_library_that_the_prefix_lacks_is_named(tmp_path):
    package = """
        find_library(LIB_portable_kernels portable_kernels)
        if(NOT LIB_portable_kernels)
          set(executorch_FOUND FALSE)
        endif()
    """
    own_prefix(copy_of_example(tmp_path), package)
    run = crossproof(write_project(tmp_path, own_runner("aarch64")), "test")
    assert "prefix lacks the library portable_kernels" in run.one()["message"]
