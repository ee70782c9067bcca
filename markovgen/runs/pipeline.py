"""One plan in, one result out. It writes no file."""

from markovgen.common.progress import Progress, no_progress
from markovgen.common.versions import software_versions
from markovgen.learning.device import one_thread
from markovgen.runs.document import FORMAT, RunDocument, RunResult, TaskWords
from markovgen.runs.models import stored_architecture
from markovgen.runs.plan import RunPlan
from markovgen.runs.settings import storable
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.held_out import with_held_out
from markovgen.runs.stages.networks import score_networks, train_networks
from markovgen.runs.stages.rows import make_rows, network_spectra


@one_thread()
def run_pipeline(plan: RunPlan, device: str = "cpu", jobs: int = 1, progress: Progress = no_progress) -> RunResult:
    context = Context(settings=plan.settings, objective=plan.objective, device=device, jobs=jobs, progress=progress)
    with context.stage("simulate"):
        sample = plan.data.draw(context)
    with context.stage("train"):
        trained = train_networks(sample)
    with context.stage("score"):
        scores = score_networks(sample, trained)
    with context.stage("bound"):
        suprema = sample.loss_suprema(scores)
    with context.stage("held_out"):
        rows = with_held_out(sample, scores, suprema, make_rows(sample, scores))
    examination = sample.examine(scores, rows)
    document = RunDocument(
        **vars(examination),
        format=FORMAT,
        process=plan.data.record(),
        settings=storable(plan.settings),
        unused_settings=plan.unused,
        inputs=plan.inputs,
        architecture=stored_architecture(plan.objective.architecture),
        task=TaskWords(plan.data.target_words, plan.objective.loss.formula),
        spectra=network_spectra(scores),
        seconds=context.seconds,
        device=device,
        versions=software_versions("numpy", "numba", "scipy", "torch"),
    )
    return RunResult(document, sample.paths, {n: stack.weights for n, stack in trained.items()})
