"""Training against held-out error, the model against its baselines, and the data that a narrow range would need."""

import math
from dataclasses import replace

import numpy as np

from markovgen.audits.diagnostics.changes import mean_differs
from markovgen.audits.forecasting import LINEAR, ScoredModel
from markovgen.audits.loss_range import MIN_LOSSES, future_loss_range, losses_needed
from markovgen.audits.page.words import change, number
from markovgen.audits.records import DataNeeded, ModelRow

PRECISION = 0.1
NOTABLE = 1.25  # a baseline's error that moves by this factor is pointed out
LEVEL = 0.05


def model_row(model: ScoredModel, audited: ScoredModel, horizon: int, level: float) -> ModelRow:
    ahead = future_loss_range(model.held_out, horizon, level)
    row = ModelRow(model.name, len(model.held_out), ahead.mean, ahead.lower, ahead.upper, None, None, None, None, None)
    if model.training is not None:
        # Were the training losses like the held-out ones, their mean would lie in the range for as many.
        alike = future_loss_range(model.held_out, len(model.training), level)
        error = float(model.training.mean())
        row = replace(row, training_error=error, change_beyond_chance=not alike.lower <= error <= alike.upper)
        if error > 0 and ahead.mean >= 0:
            row = replace(row, change=ahead.mean / error - 1)
    _, ours, theirs = np.intersect1d(audited.held_rows, model.held_rows, assume_unique=True, return_indices=True)
    own = audited.held_out[ours]
    base = model.held_out[theirs]
    if model is not audited and len(own) >= MIN_LOSSES and base.any():
        row = replace(row, audited_ratio=float(own.mean() / base.mean()))
        if future_loss_range(own - base, 1).effective_size >= MIN_LOSSES:  # a drifting difference has no test
            row = replace(row, audited_p=mean_differs(own - base))
    return row


def training_findings(rows: list[ModelRow], changed: bool) -> list[str]:
    """How far the training error can be taken at its word. `changed` says that the tests found a change."""
    audited, found = rows[0], []
    unchanged = ", though the tests found no lasting change" * (not changed)
    if audited.training_error is not None:
        both = f"The training error is {number(audited.training_error)}, and the held-out error"
        both += f" {number(audited.held_out_error)}"
        both += "" if audited.change is None else f", which is {change(1 + audited.change)}"
        if changed and (audited.change_beyond_chance or _notable(audited)):
            found.append(f"{both}. Do not quote the training error: the series has changed.")
        elif not audited.change_beyond_chance:
            found.append(f"{both}. Chance could explain that.")
        elif audited.held_out_error > audited.training_error:
            found.append(f"{both}, more than chance explains. Do not quote the training error: it flatters the model.")
        else:
            found.append(f"{both}, more than chance explains. The held-out part was easier to forecast{unchanged}.")
    for row in rows[1:]:
        if row.name == LINEAR and row.change is not None and _notable(row):
            found.append(
                f"The linear autoregression's held-out error is {change(1 + row.change)} than its training error. "
                + _cause(row, changed)
            )
    return found


def _cause(row: ModelRow, changed: bool) -> str:
    """Only the tests may say that the series changed. They share one rate of false alarms, and decide the verdict."""
    assert row.change is not None
    if changed:
        return "That points to a change in the series, since such a model can hardly overfit."
    if not row.change_beyond_chance:
        return "Chance could explain that."
    spell = "calm" if row.change < 0 else "wild"
    return f"That is a wide gap, but the tests found no lasting change: the held-out part may be a {spell} spell."


def _notable(row: ModelRow) -> bool:
    return row.change is not None and not 1 / NOTABLE < 1 + row.change < NOTABLE


def baseline_findings(rows: list[ModelRow]) -> list[str]:
    parts = [
        f"{change(row.audited_ratio)} than {'that of the' if row.name == LINEAR else 'that of'} {row.name}"
        + (" (within chance)" if (row.audited_p or 0) >= LEVEL else "")
        for row in rows
        if row.audited_ratio is not None
    ]
    name = rows[0].name
    whose = name if name.startswith(("your", "persistence")) else f"the {name}"
    return [f"On the same held-out steps, the error of {whose} is {', and '.join(parts)}."] if parts else []


def data_needed(model: ScoredModel, rows: int, horizon: int, level: float) -> DataNeeded:
    """`rows` is the series' length, which would have to grow in step with the held-out part."""
    losses = model.held_out
    matched, fixed = (losses_needed(losses, PRECISION, level, steps) for steps in (None, horizon))
    total = matched and math.ceil(matched * rows / len(losses))
    if matched is None:
        words = "No amount of data gives a range of ±10%, because the mean loss is too close to zero."
    else:
        words = (
            f"With losses like these, a range of ±10% needs about {_rounded(matched)} held-out losses (there "
            f"are {len(losses):,}), or a series of {_rounded(total or 0)} rows, and a horizon as long as that "
            "held-out part."
        )
        if fixed is None:
            words += f" Over {horizon:,} steps no amount of data gives it: their own mean varies more than that."
        else:
            words += f" At the horizon of {horizon:,}, it needs about {_rounded(fixed)} held-out losses."
    return DataNeeded(PRECISION, matched, total, fixed, "estimated", words)


def _rounded(count: int) -> str:
    return f"{int(float(f'{count:.2g}')):,}"
