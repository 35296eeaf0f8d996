import random
from contextlib import suppress

import numpy as np
import pytest
import torch
import transformers
from onnxruntime import RunOptions
from safetensors.torch import save_file

from stenocode.engine.backbone.cache import Cache
from stenocode.engine.backbone.network import Network
from stenocode.engine.backbone.tree import Tree
from stenocode.engine.interruption import Interrupted, idling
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
    return [leaf.log_probability for leaf in Tree(Cache(network), context).grow(paths, 1000)]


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


@pytest.fixture(scope="module")
def exported(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("exported")
    model = reference("llama", folder / "source", tiny_weights)
    export_backbone(folder / "source", folder / "out", False)
    return model, lambda: Network(folder / "out", 1, 128)


def test_a_line_sees_passages_that_are_read_alone(exported):
    model, network = exported
    passages, line, path = ((7, 8, 9), tuple(range(20, 60))), [3, 4], [5, 6]
    plain = len(CONTEXT) - 25
    runs = [[1], *passages, CONTEXT[:plain], [*CONTEXT[plain:], *line, *path]]
    starts = [0, 129 - 3, 129 - 40, 1, plain + 1]
    owner = torch.tensor([number for number, run in enumerate(runs) for _ in run])
    sees = (owner[:, None] == owner) | (owner == 0) | (owner[:, None] == len(runs) - 1)
    with torch.no_grad():
        steps = (
            model(
                torch.tensor([[piece for run in runs for piece in run]]),
                position_ids=torch.tensor(
                    [[start + at for start, run in zip(starts, runs, strict=True) for at in range(len(run))]]
                ),
                attention_mask=sees.tril()[None, None],
            )
            .logits[0]
            .log_softmax(-1)
        )
    (leaf,) = Tree(Cache(network()), CONTEXT, line, passages).grow([path], 9)
    assert leaf.log_probability == pytest.approx((steps[-3, 5] + steps[-2, 6]).item(), abs=0.01)


class Stopping:
    """Idle work, which a request interrupts after some passes."""

    def __init__(self, network, passes):
        self.run, self.passes = network.run, passes

    def __call__(self, *arguments):
        found, self.passes = self.run(*arguments), self.passes - 1
        if self.passes < 0:
            raise Interrupted
        return found


@pytest.mark.parametrize("seed", range(3))
def test_whatever_came_before_a_tree_scores_as_on_an_empty_cache(exported, seed):
    rng, warm, cold = random.Random(seed), Cache(exported[1]()), Cache(exported[1]())
    windows = [rng.choices(range(1024), k=size) for size in (1, 90, 300, 1100)]
    known = [tuple(rng.choices(range(1024), k=rng.randint(1, 128))) for _ in range(5)]
    at, line, passages = 0, [], ()
    for _ in range(70):
        match rng.randrange(7):
            case 0:
                at = rng.randrange(len(windows))
            case 1:
                windows[at], line = windows[at] + line, []
            case 2:
                windows[at][rng.randrange(len(windows[at]))] = rng.randrange(1024)
            case 3:
                passages = tuple(rng.sample(known, rng.randrange(4)))
            case _:
                line = line[: rng.randint(0, len(line) + 3)] + rng.choices(range(4), k=rng.choice((1, 2, 2, 200)))
        paths = [rng.choices(range(4), k=rng.randrange(1, 25)) for _ in range(5)]
        if rng.random() < 0.4:
            with pytest.MonkeyPatch.context() as patch, suppress(Interrupted), idling(RunOptions(), 999):
                patch.setattr(warm.network, "run", Stopping(warm.network, rng.randrange(4)))
                Tree(warm, windows[at] + line, [], tuple(rng.sample(known, 3))).grow(paths, 1000)
        tree = Tree(warm, windows[at], line, passages)
        found = tree.grow(paths[:2], 1000, guesses=paths[3:]) + tree.grow(paths[2:], 1000)
        cold.clear()
        wanted = Tree(cold, windows[at], line, passages).grow(paths, 1000)
        np.testing.assert_allclose(*([leaf.log_probability for leaf in each] for each in (found, wanted)), atol=0.02)


def test_what_was_scored_and_the_windows_of_other_places_take_no_pass_again(exported, monkeypatch):
    cache, read = Cache(exported[1]()), []
    run, other = cache.network.run, CONTEXT[::-1]
    monkeypatch.setattr(cache.network, "run", lambda pieces, *rest: read.extend(pieces) or run(pieces, *rest))
    Tree(cache, CONTEXT).grow([[5, 6, 7]], 9)
    read.clear()
    Tree(cache, CONTEXT, [5]).grow([[6, 7]], 9)
    assert read == []
    Tree(cache, other).grow([[5]], 9)
    read.clear()
    Tree(cache, CONTEXT).grow([[8]], 9)
    assert read == [CONTEXT[-1], 8]


def test_a_window_that_is_too_long_is_not_read_again_for_each_piece(exported, monkeypatch):
    cache, read = Cache(exported[1]()), []
    run, window = cache.network.run, CONTEXT * 5
    monkeypatch.setattr(cache.network, "run", lambda pieces, *rest: read.extend(pieces) or run(pieces, *rest))
    for size in range(3, 20):
        Tree(cache, window, list(range(size))).grow([], 0)
    assert len(read) < len(window)


def test_the_longest_path_can_be_scored_again(exported):
    cache = Cache(exported[1]())
    first, second = (Tree(cache, [2]).grow([[3, 4] * 730], 0)[0].log_probability for _ in range(2))
    assert first == pytest.approx(second, abs=0.1)


def test_another_architecture_is_refused(tmp_path):
    for name, text in {
        "config.json": '{"model_type": "gpt2"}',
        "tokenizer.json": "{}",
        "model.safetensors": "",
    }.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(StenoError, match="gpt2"):
        export_backbone(tmp_path, tmp_path / "out")
