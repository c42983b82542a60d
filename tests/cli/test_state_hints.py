import shutil

import pytest

from crossproof.cli.state_hints import Port, likely_pairs
from crossproof.config.project_file import load_project
from tests.support import REPOSITORY, in_process


def ports(**shapes):
    return [Port(name, "float32", shape) for name, shape in shapes.items()]


@pytest.mark.parametrize(
    ("inputs", "outputs", "pairs"),
    [
        (ports(x=[9], c0=[4], h0=[4]), ports(y=[1], hn=[4], cn=[4]), {"c0": "cn", "h0": "hn"}),
        (ports(state=[2, None], x=[9]), ports(y=[1], stateN=[None, 8]), {"state": "stateN"}),
        (ports(in_1=[5], in_2=[7]), ports(mask=[5], stack=[7]), {"in_2": "stack"}),
        (ports(audio_in=[5]), ports(audio_out=[5]), {}),
        (ports(a=[5], b=[5]), ports(total=[5]), {}),
        (ports(x=[5], cache=[6]), ports(y=[5], new_cache=[7]), {}),
    ],
)
def test_what_looks_like_state(inputs, outputs, pairs):
    assert likely_pairs(inputs, outputs) == pairs


def test_init_suggests_a_line_that_works(tmp_path):
    for name in ("noise_gate.onnx", "digits_mlp.onnx", "waveform_conv1d.onnx"):
        shutil.copy(REPOSITORY / "examples" / "models" / name, tmp_path)
    (tmp_path / "broken.onnx").write_text("not a model")
    assert "noise_gate.onnx seems to stream" in in_process(tmp_path, "init").text
    config = tmp_path / "crossproof.yaml"
    config.write_text(config.read_text().replace("# state:", "state:"))
    models = load_project(config).settings.models
    assert len(models) == 4
    assert models[-1].state == {"frames_in": "frames_out", "hidden_in": "hidden_out"}
