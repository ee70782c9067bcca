"""Training against held-out error, the model against its baselines, and the data that a narrow range would need."""

import math

import numpy as np

from markovgen.audits.differences import differences
from markovgen.audits.forecasting import LINEAR, ScoredModel
from markovgen.audits.loss_range import future_loss_range
from markovgen.audits.page.words import baseline_p, change, named, number
from markovgen.audits.ranges.stationary import losses_needed
from markovgen.audits.records import DataNeeded, ModelRow
from markovgen.audits.settings import AuditSettings
from markovgen.common.text import joined

PRECISION = 0.1
NOTABLE = 1.25  # an error that moves by this factor is pointed out


def model_row(model: ScoredModel, audited: ScoredModel, horizon: int, settings: AuditSettings) -> ModelRow:
    """A baseline's rows are among the audited model's."""
    error = settings.metric.error
    ahead = future_loss_range(model.held_out, horizon, settings.level, drift=True)
    training_error = None
    relative_change = None
    beyond_chance = None
    if model.training is not None:
        # Were the training losses like the held-out ones, their mean would lie in the range for as many.
        alike = future_loss_range(model.held_out, len(model.training), settings.level)
        training_mean = float(model.training.mean())
        training_error = error(training_mean)
        beyond_chance = not alike.lower <= training_mean <= alike.upper
        if training_mean > 0 and ahead.mean >= 0:
            relative_change = error(ahead.mean / training_mean) - 1
    ratio = None
    p = None
    if model is not audited:
        own = audited.held_out[np.isin(audited.held_rows, model.held_rows)]
        paired = differences(own[None], model.held_out[None], overlap=settings.steps_ahead)
        ratio = _finite(error(paired.ratio[0]))
        p = _finite(paired.p[0])
    return ModelRow(
        name=model.name,
        held_out=len(model.held_out),
        held_out_error=error(ahead.mean),
        lower=error(ahead.lower),
        upper=error(ahead.upper),
        training_error=training_error,
        change=relative_change,
        change_beyond_chance=beyond_chance,
        audited_ratio=ratio,
        audited_p=p,
    )


def training_findings(rows: list[ModelRow], changed: bool) -> list[str]:
    """How far the training error can be taken at its word. `changed` says that the tests found a change."""
    audited, *baselines = rows
    findings = []
    if audited.training_error is not None:
        both = f"The training error is {number(audited.training_error)}, and the held-out error"
        both += f" {number(audited.held_out_error)}"
        if audited.change is not None:
            both += f", which is {change(1 + audited.change)}"
        findings.append(f"{both}. {_what_to_make_of_it(audited, audited.training_error, changed)}")
    for row in baselines:
        if row.name == LINEAR and row.change is not None and _notable(row):
            findings.append(
                f"The linear autoregression's held-out error is {change(1 + row.change)} than its training error. "
                + _cause(row, row.change, changed)
            )
    return findings


def baseline_findings(rows: list[ModelRow]) -> list[str]:
    audited, *baselines = rows
    parts = []
    for row in baselines:
        if row.audited_ratio is None:
            continue
        part = f"{change(row.audited_ratio)} than that of {named(row.name)}"
        remarks = [baseline_p(row, len(baselines))]
        if row.held_out < audited.held_out:
            remarks.append(f"on the {row.held_out:,} steps that both forecast")
        if any(remarks):
            part += f" ({', '.join(filter(None, remarks))})"
        parts.append(part)
    return [f"On the same held-out steps, the error of {named(audited.name)} is {joined(parts)}."] if parts else []


def data_needed(model: ScoredModel, rows: int, horizon: int, settings: AuditSettings) -> DataNeeded:
    """`rows` is the series' length, which would have to grow in step with the held-out part."""
    losses = model.held_out
    share = 2 * PRECISION if settings.metric.rooted else PRECISION
    matched = losses_needed(losses, share, settings.level)
    at_this_horizon = losses_needed(losses, share, settings.level, horizon)
    if matched is None:
        words = "The mean loss is too close to zero for a range of ±10%."
        return DataNeeded(PRECISION, None, None, at_this_horizon, "estimated", words)
    total = math.ceil(matched * rows / len(losses))
    words = (
        f"If the errors keep their level, a range of ±10% needs about {_rounded(matched)} held-out losses (there are "
        f"{len(losses):,}), or a series of {_rounded(total)} rows, and a horizon as long as that held-out part."
    )
    if at_this_horizon is not None:
        words += f" At the horizon of {horizon:,}, it needs about {_rounded(at_this_horizon)} held-out losses."
    return DataNeeded(PRECISION, matched, total, at_this_horizon, "estimated", words)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _what_to_make_of_it(audited: ModelRow, training_error: float, changed: bool) -> str:
    if changed and (audited.change_beyond_chance or _notable(audited)):
        return "Do not quote the training error: the series has changed."
    if not audited.change_beyond_chance:
        return "Chance could explain that."
    if audited.held_out_error > training_error:
        return "That is more than chance explains. Do not quote the training error: it flatters the model."
    return "That is more than chance explains. The held-out part was easier, though the tests found no lasting change."


def _cause(row: ModelRow, relative_change: float, changed: bool) -> str:
    """Only the tests may say that the series changed, since they share one rate of false alarms."""
    if changed:
        return "That points to a change in the series, since such a model can hardly overfit."
    if not row.change_beyond_chance:
        return "Chance could explain that."
    spell = "calm" if relative_change < 0 else "wild"
    return f"That is a wide gap, but the tests found no lasting change: the held-out part may be a {spell} spell."


def _notable(row: ModelRow) -> bool:
    return row.change is not None and not 1 / NOTABLE < 1 + row.change < NOTABLE


def _rounded(count: int) -> str:
    """To two digits."""
    return f"{int(float(f'{count:.2g}')):,}"
