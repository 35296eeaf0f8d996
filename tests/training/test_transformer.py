import numpy as np
import pytest
import torch
from torch.nn import functional

from stenocode.training.backbone import distillation, tokenizer, transformer
from stenocode.training.backbone.transformer import Transformer
from tests.training import samples

TOKENS = torch.randint(1500, (2, 40), generator=torch.Generator().manual_seed(0))
CPU = torch.device("cpu")


@pytest.mark.parametrize(("family", "changes"), [("llama", {}), ("qwen2", {"tie_word_embeddings": False})])
def test_logits_match_the_reference(tmp_path, family, changes):
    reference = samples.reference_model(tmp_path, family, **changes)
    model = Transformer.load(tmp_path)
    torch.testing.assert_close(model(TOKENS) @ model.output_weight.T, reference(TOKENS).logits, atol=1e-4, rtol=1e-4)


def test_attention_in_blocks_is_causal_attention():
    q, k, v = torch.randn(3, 2, 2, 300, 8, generator=torch.Generator().manual_seed(0))
    expected = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    torch.testing.assert_close(transformer._attend_in_blocks(q, k, v), expected)


def test_the_loss_is_the_papers():
    torch.manual_seed(0)
    hidden, weight, targets = torch.randn(6, 4), torch.randn(9, 4), torch.arange(6)
    taught, logits = torch.randn(6, 9).softmax(-1), hidden @ weight.T
    hard = functional.cross_entropy(logits, targets, reduction="sum")
    soft = functional.kl_div(logits.log_softmax(-1), taught, reduction="sum")
    torch.testing.assert_close(distillation.loss(hidden, weight, targets, taught, 0.3), 0.7 * hard + 0.3 * soft)
    torch.testing.assert_close(distillation.loss(hidden, weight, targets, taught * 0, 0.3), hard)


def test_a_teacher_with_a_larger_vocabulary_teaches_at_its_own_token_ends(tmp_path):
    reference = samples.reference_model(tmp_path)
    large, text = tokenizer.load(tmp_path), samples.files()["text"][1]
    rows = np.array([0, *large.encode(text).ids])[None, :301]
    small, pieces = tokenizer.shrink(large, 0, np.bincount(rows[0]), 300)
    spelling = distillation.Spelling(pieces)
    spelled = spelling.rows(rows)[0]
    assert small.get_vocab_size() == 300 and text.startswith(small.decode(spelled.tolist()))
    assert small.decode(small.encode(text).ids) == text

    taught = distillation.Teacher(tmp_path, spelling, CPU, torch.float32).probabilities(rows, 300)
    logits, used, position = reference(torch.tensor(rows)).logits[0].detach(), np.unique(rows), -1
    expected = torch.zeros_like(taught)
    for column, token in enumerate(rows[0]):
        if (position := position + len(pieces[token])) < len(expected):
            for following, probability in zip(used, logits[column, used].softmax(-1), strict=True):
                expected[position, pieces[following][0]] += probability
    assert 0 < expected.sum() < len(expected) - 10
    torch.testing.assert_close(taught, expected, atol=1e-5, rtol=1e-3)
