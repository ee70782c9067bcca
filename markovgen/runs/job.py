"""The main job from start to finish: claim a folder, run, and save."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from markovgen.common.documents import to_json
from markovgen.common.folder import REPORT, RESULT, claim_folder, publish
from markovgen.common.progress import Progress
from markovgen.common.strict_json import json_file
from markovgen.runs.estimate import warn_if_long
from markovgen.runs.plan import RunPlan, check_machine

if TYPE_CHECKING:
    from markovgen.runs.document import RunDocument


def run_and_save(
    plan: RunPlan, device: str, jobs: int | None, out: Path | None, display: AbstractContextManager[Progress]
) -> tuple[Path, "RunDocument"]:
    check_machine(device, jobs)
    with claim_folder(out and out.expanduser(), plan.data.name) as folder:
        # What follows takes seconds to load, so it comes after every refusal that can do without it.
        plan.data.check_machine()
        plan.objective.architecture.check_machine(plan.examples[-1])
        from markovgen.learning.device import resolve_device

        device = resolve_device(device)
        from joblib import cpu_count

        from markovgen.pages.formats.html import to_html
        from markovgen.runs.document import typed_document
        from markovgen.runs.files import stored_form
        from markovgen.runs.page.page import run_page
        from markovgen.runs.pipeline import run_pipeline

        jobs = jobs or cpu_count()
        warn_if_long(plan, jobs, device)
        with display as progress:
            result = run_pipeline(plan, device, jobs, progress)
            advance = progress("report", 1)
            document, files = stored_form(result)
            stored = to_json(document)
            files[RESULT] = json_file(stored)
            document = typed_document(stored)  # so that the page is the one that `markovgen report` would make
            files[REPORT] = to_html(run_page(document, result.paths[0])).encode()
            advance(1)
        publish(folder, files)
    return folder, document
