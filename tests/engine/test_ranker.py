import numpy as np
import pytest
from catboost import CatBoostRegressor

from stenocode.engine.ranking.features import Features
from stenocode.engine.ranking.forest import Forest
from stenocode.training import trees
from stenocode.training.rankers.examples import Example
from stenocode.training.rankers.one_ranker import fit_ranker


def test_served_trees_predict_what_catboost_does(tmp_path):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 6)).astype(np.float32)
    targets = rows[:, 1] * rows[:, 4] + 3
    rows[:, 0], rows[::7, 4] = 1, np.nan
    model = CatBoostRegressor(iterations=40, depth=4, verbose=False, allow_writing_files=False).fit(rows, targets)
    trees.export(model).save(tmp_path / "trees.npz")
    np.testing.assert_allclose(Forest.load(tmp_path / "trees.npz").predict(rows), model.predict(rows), atol=1e-5)


def test_a_ranker_learns_calibrated_probabilities():
    rng, examples = np.random.default_rng(0), []
    for _ in range(3000):
        features = rng.normal(size=(4, 3)).astype(np.float32)
        odds = np.append(np.exp(features[:, 0] + 2 * features[:, 1]), 1)
        examples.append(Example(Features(("rough", "b", "c"), features), int(rng.choice(5, p=odds / odds.sum()))))
    ranker = fit_ranker(examples[:2000])
    chances = [ranker.probabilities(example.features) for example in examples[2000:]]
    right = np.mean([each.argmax() == example.answer for each, example in zip(chances, examples[2000:], strict=True)])
    assert right > 0.55
    assert np.mean([each.max() for each in chances]) == pytest.approx(right, abs=0.05)


def test_with_no_examples_the_rough_odds_stand():
    assert fit_ranker([]).probabilities(Features.of(2, {"rough": np.log([2, 1])})) == pytest.approx([0.5, 0.25])
