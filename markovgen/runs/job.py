"""The main job from start to finish: claim a folder, run, and save."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markovgen.common.folder import REPORT, RESULT, claim_folder, publish
from markovgen.common.progress import Progress, no_progress
from markovgen.common.strict_json import json_file
from markovgen.runs.spec import RunSpec
from markovgen.runs.validation import check_machine
from simulators import Process

if TYPE_CHECKING:
    from markovgen.runs.saved import SavedRun


def run_job(
    process: str | Process | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    device: str = "auto",
    jobs: int | None = None,
    **settings: Any,
) -> "SavedRun":
    """What `markovgen run` does, with its flags as keywords: `run_job("sin-bm", n=[256, 1024], param={"sigma": 2})`."""
    from markovgen.runs.saved import load_run

    spec = RunSpec.from_settings(settings if process is None else {"process": process, **settings})
    return load_run(run_and_save(spec, device, jobs, None if out is None else Path(out), nullcontext(no_progress))[0])


def run_and_save(
    spec: RunSpec, device: str, jobs: int | None, out: Path | None, display: AbstractContextManager[Progress]
) -> tuple[Path, dict[str, Any]]:
    check_machine(device, jobs)
    with claim_folder(out and out.expanduser(), spec.data_name) as folder:
        # These take seconds to load, so each comes after every refusal that can do without it.
        if spec.needs_transport:
            from markovgen.distances.transport import require_solver

            require_solver()
        if spec.model == "kernel":
            from markovgen.composition.kernel_ridge import check_kernel_size

            check_kernel_size(spec.n[-1])
        from markovgen.learning.device import resolve_device

        device = resolve_device(device)
        from joblib import cpu_count

        from markovgen.runs.files import stored_form
        from markovgen.runs.page.page import render_page
        from markovgen.runs.pipeline import run_pipeline

        with display as progress:
            result = run_pipeline(spec, device, jobs or cpu_count(), progress)
            advance = progress("report", 1)
            document, arrays = stored_form(result)
            files = arrays | {REPORT: render_page(document, result.paths[0]).encode(), RESULT: json_file(document)}
            advance(1)
        publish(folder, files)
    return folder, document
