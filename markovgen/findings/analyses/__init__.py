"""Each analysis is one file, and one line here. A report that names none gives all that apply, in this order."""

from markovgen.findings import composition
from markovgen.findings.analyses import checks, controls, coverage, dependence, effects, gaps, phases, rates, transient
from markovgen.findings.answer import Analysis

ANALYSES: dict[str, Analysis] = {
    **composition.ANALYSES,
    "controls": controls.ANALYSIS,
    "dependence": dependence.ANALYSIS,
    "phases": phases.ANALYSIS,
    "effects": effects.ANALYSIS,
    "rates": rates.ANALYSIS,
    "coverage": coverage.ANALYSIS,
    "gaps": gaps.ANALYSIS,
    "transient": transient.ANALYSIS,
    "checks": checks.ANALYSIS,
}
