"""`evaluate` and `certify_losses`, on the models and data that people really have."""

import copy
import io
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

import markovgen as mg
from markovgen.learning.device import one_thread
from tests.runs.test_evaluate import examples

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*torch.jit")
N = 200
PROCESS = mg.process("sin-bm", dim=2)
PATH = PROCESS.simulate(2 * N)[0]
FRAME = pd.DataFrame(PATH, index=pd.bdate_range("2020", periods=2 * N))
WINDOWS, LABELS = examples(PATH[:N], 4)
ROWS = WINDOWS.reshape(len(WINDOWS), -1)


@one_thread()  # threads only slow models as small as these
def evaluate(model, path=PATH, **settings):
    return mg.evaluate(model, PROCESS, path, N, **{"window": 4, "risk_samples": 100} | settings)


def persistence(x):
    return x[:, -1]


class Recurrent(nn.Module):
    def __init__(self, kind=nn.GRU):
        super().__init__()
        self.memory = kind(2, 8, num_layers=2, dropout=0.5, batch_first=True)
        self.readout = nn.Linear(8, 2)

    def forward(self, x):
        return self.readout(self.memory(x)[0][:, -1])


class Attention(nn.Module):
    """Its mask is float32 whatever its weights are."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(2, 16)
        self.attention = nn.MultiheadAttention(16, 2, batch_first=True)
        self.encoder = nn.TransformerEncoderLayer(16, 2, 16, batch_first=True)

    def forward(self, x):
        h = self.embed(x)
        mask = nn.Transformer.generate_square_subsequent_mask(x.shape[1])
        return self.encoder(self.attention(h, h, h, attn_mask=mask, need_weights=False)[0]).mean(1)[:, :2]


class OnlyBfloat16(Recurrent):
    def forward(self, x):
        return super().forward(x.bfloat16())


def normalised():
    return nn.Sequential(nn.Flatten(), nn.Linear(8, 8), nn.BatchNorm1d(8), nn.Linear(8, 2))


def with_a_compiled_method(module):
    module.forward = torch.compile(module.forward, backend="eager")
    return module


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("make", "window", "form"),
    [
        (Recurrent, 64, nn.Module.float),
        (lambda: Recurrent(nn.LSTM), 64, nn.Module.bfloat16),
        (Attention, 64, nn.Module.float),
        (Attention, 32, nn.Module.bfloat16),
        (normalised, 4, nn.Module.bfloat16),
        (normalised, 4, torch.jit.script),
        pytest.param(normalised, 4, torch.compile, marks=pytest.mark.slow),
        pytest.param(normalised, 4, with_a_compiled_method, marks=pytest.mark.slow),
    ],
)
def test_a_module_is_scored_as_the_function_that_it_computes_and_is_left_alone(make, window, form):
    torch.manual_seed(0)
    plain = make()
    module = form(copy.deepcopy(plain))
    before = copy.deepcopy(module.state_dict())
    plain.load_state_dict(dict(zip(plain.state_dict(), before.values(), strict=True)))
    result = evaluate(module, window=window, loss_cap=100)
    x, y = examples(PATH[N:], window)
    with torch.no_grad(), one_thread():
        outputs = plain.eval()(torch.tensor(x).float()).numpy()
    assert result.held_out_risk == pytest.approx(((outputs - y) ** 2).sum(1).mean(), rel=1e-5)
    assert module.training
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_a_module_that_insists_on_bfloat16_is_scored_in_it():
    torch.manual_seed(0)
    module = OnlyBfloat16().bfloat16().eval()
    outputs = module(torch.tensor(WINDOWS)).detach().double().numpy()
    assert evaluate(module, loss_cap=100).empirical_risk == pytest.approx(((outputs - LABELS) ** 2).sum(1).mean())


def test_the_certified_model_can_be_saved_and_converted():
    result = evaluate(normalised())
    file = io.BytesIO()
    torch.save(result.model, file)
    file.seek(0)
    expected = result.model(WINDOWS)
    torch.testing.assert_close(torch.load(file, weights_only=False).float()(WINDOWS), expected, atol=1e-5, rtol=0)
    fitted = evaluate(Ridge().fit(ROWS, LABELS))
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).model.predict(ROWS), fitted.model(WINDOWS))
    with pytest.raises(mg.InputError, match=r"\(batch, 4, 2\) or \(batch, 8\)"):
        fitted.model(ROWS[:, :4])


@pytest.mark.filterwarnings("error")
def test_a_pipeline_that_picks_columns_by_name_gets_a_frame():
    frame = pd.DataFrame(ROWS, columns=list("abcdefgh"))
    newest = ColumnTransformer([("newest", StandardScaler(), ["g", "h"])])
    model = make_pipeline(newest, MultiOutputRegressor(Ridge())).fit(frame, LABELS)
    assert evaluate(model).empirical_risk == pytest.approx(((model.predict(frame) - LABELS) ** 2).sum(1).mean())


def test_a_classifier_without_chances_has_its_error_rate():
    classes = LABELS.argmax(1)
    model = RidgeClassifier().fit(ROWS, classes == 1)
    assert evaluate(model, loss="zero-one").empirical_risk == pytest.approx(1 - model.score(ROWS, classes == 1))
    with pytest.raises(mg.InputError, match="predict_proba"):
        evaluate(model, loss="cross-entropy")
    with pytest.raises(mg.InputError, match="numbers 0 to 1"):
        evaluate(LogisticRegression().fit(ROWS, 2 * classes - 1), loss="zero-one")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", [FRAME, FRAME[::-1], FRAME.astype("Float64"), torch.tensor(PATH, requires_grad=True)])
def test_a_path_may_be_a_frame_or_a_tensor(path):
    assert evaluate(persistence, path) == evaluate(persistence)


def test_a_gap_in_the_paths_index_gets_a_warning():
    with pytest.warns(UserWarning, match="jumps by"):
        evaluate(persistence, FRAME.drop(FRAME.index[250:300]))


def test_the_summary_names_the_loss_and_says_when_the_cube_is_only_assumed():
    def summary(process, **settings):
        return " ".join(str(mg.evaluate(lambda x: x[:, -1], process, PATH, N, **settings)).split())

    stated = {"mixing": lambda lag: 0.5**lag}
    assert "The loss is absolute" in summary(PROCESS, loss="absolute")
    assert "leave [0, 1]" in summary(None, **stated)
    assert "leave [0, 1]" not in summary(None, loss_cap=1, **stated) + summary(PROCESS)


def test_another_processs_mixing_bound_is_only_assumed():
    assert evaluate(persistence, mixing=mg.process("iid")).kind == "assumed"
    assert evaluate(persistence, mixing=PROCESS).kind == "certified"


@pytest.mark.parametrize(
    ("model", "settings", "words"),
    [
        (persistence, {"path": FRAME.reset_index()}, "make its times the index"),
        (persistence, {"path": FRAME.astype("Float64").mask(FRAME > 0.9)}, "NaN"),
        (persistence, {"path": PATH + 1j}, "array of numbers"),
        (persistence, {"window": 65}, "from 1 to 64"),
        (persistence, {"target": "nxt"}, "unknown target 'nxt'"),
        (persistence, {"target": PATH}, "a name, or a function"),
        (nn.GRU(2, 2, batch_first=True), {}, "its tuple is no such array"),
        (nn.Linear(2, 2), {}, "only the last position"),
        (nn.Sequential(nn.Flatten(), nn.BatchNorm1d(8, track_running_stats=False), nn.Linear(8, 2)), {}, "BatchNorm"),
        (lambda x: x[:, -1] + 1j, {}, "real numbers"),
    ],
)
def test_bad_input_is_refused(model, settings, words):
    with pytest.raises(mg.InputError, match=words):
        evaluate(model, **settings)


def test_losses_may_come_straight_from_a_training_loop():
    losses = torch.tensor(PATH[:, 0], requires_grad=True).clamp(max=0.3)
    expected = mg.certify_losses(losses.detach().numpy(), 0.3, PROCESS).upper
    assert mg.certify_losses(list(losses), 0.3, PROCESS).upper == expected
    assert mg.certify_losses(losses.bfloat16(), 0.3, PROCESS).upper == pytest.approx(expected, rel=0.005)
    with pytest.raises(mg.InputError, match=r"losses\[1\] is NaN"):
        mg.certify_losses(pd.Series([0.1, None], dtype="Float64"), 1, PROCESS)
