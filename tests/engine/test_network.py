import random

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file

from stenocode.engine.backbone.network import Network, Tree
from stenocode.errors import StenoError
from stenocode.training.backbone.export import export_backbone

SHAPE = dict(hidden_size=128, intermediate_size=160, num_hidden_layers=2, num_attention_heads=4, vocab_size=1024)
LLAMA3 = dict(
    rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=64
)
KINDS = {
    "llama": lambda: transformers.LlamaConfig(**SHAPE, num_key_value_heads=2, tie_word_embeddings=True),
    "llama3": lambda: transformers.LlamaConfig(**SHAPE, rope_parameters={**LLAMA3, "rope_theta": 5e5}),
    "qwen2": lambda: transformers.Qwen2Config(**SHAPE, num_key_value_heads=1, bos_token_id=1),
}
CONTEXT = random.Random(0).choices(range(1024), k=230)
PATHS = [[5, 6, 7], [5, 9], [300], [5, 6, 8, 11]]


def reference(kind, folder, tiny_weights):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(KINDS[kind]()).eval()
    for name, weight in model.named_parameters():
        weight.data = (torch.randn_like(weight) * 0.08 + ("norm" in name)).bfloat16().float()
    model.bfloat16().save_pretrained(folder)
    (folder / "tokenizer.json").write_bytes((tiny_weights / "tokenizer.json").read_bytes())
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def expected(model, path):
    with torch.no_grad():
        steps = model(torch.tensor([[1, *CONTEXT, *path]])).logits[0].log_softmax(-1)
    return sum(steps[len(CONTEXT) + index, piece].item() for index, piece in enumerate(path))


def scores(network, context=CONTEXT, paths=PATHS):
    return [leaf.log_probability for leaf in Tree(network, context).grow(paths, 1000)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("quantize", "tolerance"), [(False, 0.01), (True, 0.25)])
def test_the_export_agrees_with_the_reference(kind, quantize, tolerance, tmp_path, tiny_weights):
    model = reference(kind, tmp_path / "source", tiny_weights)
    export_backbone(tmp_path / "source", tmp_path / "out", quantize)
    found = scores(Network(tmp_path / "out", 1, 128))
    assert found == pytest.approx([expected(model, path) for path in PATHS], abs=tolerance)


def test_an_adapter_acts_like_merged_weights_and_shares_the_large_file(tmp_path, tiny_weights):
    model, adapter = reference("llama", tmp_path / "source", tiny_weights), {}
    for name, layer in model.named_modules():
        if name.endswith(("q_proj", "v_proj", "o_proj", "up_proj", "down_proj")):
            down, up = torch.randn(4, layer.in_features) * 0.1, torch.randn(layer.out_features, 4) * 0.1
            adapter |= {f"{name}.lora_A": down, f"{name}.lora_B": up}
            layer.weight.data += up @ down
    save_file(adapter, tmp_path / "adapter")
    export_backbone(tmp_path / "source", tmp_path / "tuned", False, tmp_path / "adapter")
    export_backbone(tmp_path / "source", tmp_path / "plain", False)
    assert scores(Network(tmp_path / "tuned", 1, 128)) == pytest.approx([expected(model, p) for p in PATHS], abs=0.01)
    assert (tmp_path / "tuned/weights.bin").read_bytes() == (tmp_path / "plain/weights.bin").read_bytes()


def test_cached_trees_score_like_uncached_paths(tmp_path, tiny_weights):
    reference("llama", tmp_path / "source", tiny_weights)
    export_backbone(tmp_path / "source", tmp_path / "out", False)
    rng, warm, context = random.Random(1), Network(tmp_path / "out", 1, 128), CONTEXT
    for _ in range(12):
        context = context[: rng.randrange(1, len(context) + 1)] + rng.choices(range(1024), k=rng.randrange(120))
        paths = [rng.choices(range(4), k=rng.randrange(1, 30)) for _ in range(7)]
        tree = Tree(warm, context)
        found = [leaf.log_probability for leaf in tree.grow(paths[:3], 1000) + tree.grow(paths[3:], 1000)]
        cold = [scores(Network(tmp_path / "out", 1, 128), context, [path])[0] for path in paths]
        np.testing.assert_allclose(found, cold, atol=2e-3)


def test_another_architecture_is_refused(tmp_path):
    for name, text in {
        "config.json": '{"model_type": "gpt2"}',
        "tokenizer.json": "{}",
        "model.safetensors": "",
    }.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(StenoError, match="gpt2"):
        export_backbone(tmp_path, tmp_path / "out")
