"""What the adapter relies on inside emx-onnx-cgen. After an upgrade, look here first."""

import inspect
import subprocess
import sys

import pytest
from emx_onnx_cgen.codegen.c_emitter import CEmitter

from crossproof.frontends.onnx.emx import corrections, emitter, generator

# Overriding or replacing one that has gone would do nothing, and say nothing.
PRIVATE = {
    "codegen.c_emitter:CEmitter._emit_header_comment": "header",
    "codegen.c_emitter:CEmitter._emit_node_comment": "node_info index",
    "codegen.c_emitter:CEmitter._emit_constant_declarations": "self constants",
    "codegen.c_emitter:CEmitter._emit_constant_definitions": "self constants storage_prefix",
    "codegen.c_emitter:CEmitter._emit_model_wrapper": "self model resolved_ops",
    "compiler:_lowered_constants": "graph",
    "ir.ops:LstmOp.c_op_outputs": "self emitter",
    "lowering.gru:resolve_gru_spec": "graph node",
    "lowering.rnn:resolve_rnn_spec": "graph node",
    "lowering.slice:_normalize_slices": "input_shape starts ends axes steps node",
    "onnx_import:_inline_if_branch": "",
}


def test_each_function_that_is_replaced_is_still_there_with_its_parameters():
    # In another process, since this one has them replaced already.
    code = f"""if True:
        import inspect, pkgutil
        for name, expected in {PRIVATE}.items():
            print("\\nchecking", name)
            found = inspect.signature(pkgutil.resolve_name("emx_onnx_cgen." + name))
            assert " ".join(found.parameters).startswith(expected), found
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout.split()[-1]} has changed:\n{done.stderr}"


def test_every_private_override_is_listed():
    own = {name for name in vars(emitter.Emitter) if name.startswith("_emit")}
    assert own <= {name.rpartition(".")[2] for name in PRIVATE}


def test_the_compiler_still_keeps_its_emitter_where_we_put_ours():
    assert isinstance(generator.Compiler()._emitter, CEmitter)
    assert "self._emitter.emit_model" in inspect.getsource(generator.Compiler.compile)


@pytest.mark.parametrize("template", corrections._EDITS)
def test_each_correction_still_applies_to_its_template(template):
    assert emitter.Emitter()._env.get_template(template).render
