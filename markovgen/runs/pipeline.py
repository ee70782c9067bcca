"""One spec in, one result out. Only this package knows the order of the stages, and it writes no file."""

from markovgen.common.progress import Progress, no_progress
from markovgen.common.seeds import Purpose
from markovgen.common.windows import windows
from markovgen.learning.device import one_thread
from markovgen.runs.data.table import run_on_table
from markovgen.runs.records import Result
from markovgen.runs.spec import RunSpec
from markovgen.runs.stages.certificates import bound_networks, distance_bounds
from markovgen.runs.stages.checking import run_checks
from markovgen.runs.stages.composition import predicted
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.distances import training_distances
from markovgen.runs.stages.forecast import decompose
from markovgen.runs.stages.networks import score_networks, search_classes, train_networks
from markovgen.runs.stages.pictures import make_curves
from markovgen.runs.stages.rows import make_rows, spectra
from simulators.streams import generator


@one_thread()
def run_pipeline(spec: RunSpec, device: str = "cpu", jobs: int = 1, progress: Progress = no_progress) -> Result:
    context = Context(spec, spec.chain, spec.make_task(), device, jobs, progress)
    if spec.labelled:
        return run_on_table(context, spec.labelled)
    process, task = context.process, context.task
    with context.stage("simulate"):
        process.law()  # a user's process estimates its constants here: once, and before any thread asks
        paths = process.simulate(spec.n[-1], spec.replicas, spec.seed, jobs=jobs)
        if task.loss.classifies:
            for path in paths:
                task.refuse_ties(windows(path, spec.span))
            if atoms := process.law(window=spec.span).atoms():
                task.refuse_ties(atoms.points.reshape(-1, spec.span, process.dim))
    with context.stage("train"):
        trained = train_networks(context, lambda n, part: task.examples(paths[part.start : part.stop, :n]))
    with context.stage("score"):
        scores = score_networks(context, paths, trained)
        measured = training_distances(context, paths) if spec.distances else {}
        curves = make_curves(context, scores, paths[0])
        forecast = None
        if task.forecast and process.markov and spec.loss == "squared":
            forecast = decompose(process, task.target, generator(spec.seed, Purpose.BAYES_RISK))
    with context.stage("bound"):
        bounds = distance_bounds(context)
        gap_bounds, path_length = bound_networks(context, scores, bounds)
    with context.stage("adversary"):
        adversaries = search_classes(context, paths, scores)
    rows = make_rows(context, scores, measured, gap_bounds, adversaries)
    with context.stage("check"):
        checked = run_checks(context, rows, measured, bounds)
    return Result(
        spec,
        device,
        rows,
        context.seconds,
        paths,
        {n: stack.weights for n, stack in trained.items()},
        *checked,
        curves=curves,
        forecast=forecast,
        spectra=spectra(scores),
        predicted=predicted(task),
        path_length=path_length,
    )
