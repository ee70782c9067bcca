"""Each analysis is one file, and one line here. A report that names none gives all that apply, in this order."""

from markovgen.findings.analyses import (
    certificates,
    checks,
    controls,
    coverage,
    dependence,
    effects,
    gaps,
    phases,
    rates,
    theorem,
    tokens,
    transient,
)
from markovgen.findings.answer import Analysis
from markovgen.findings.composition import bounds, curves, effective, maps, middle, regularisers, slopes, symmetry

COMPOSITION_ANALYSES: dict[str, Analysis] = {
    "learning-curves": curves.ANALYSIS,
    "slopes": slopes.ANALYSIS,
    "rate-map": maps.ANALYSIS,
    "network-bounds": bounds.ANALYSIS,
    "middle-dimension": middle.ANALYSIS,
    "symmetry": symmetry.ANALYSIS,
    "regularisers": regularisers.ANALYSIS,
    "effective-sample": effective.ANALYSIS,
}
ANALYSES: dict[str, Analysis] = {
    **COMPOSITION_ANALYSES,
    "tokens": tokens.ANALYSIS,
    "controls": controls.ANALYSIS,
    "dependence": dependence.ANALYSIS,
    "phases": phases.ANALYSIS,
    "effects": effects.ANALYSIS,
    "rates": rates.ANALYSIS,
    "theorem": theorem.ANALYSIS,
    "coverage": coverage.ANALYSIS,
    "certificates": certificates.ANALYSIS,
    "gaps": gaps.ANALYSIS,
    "transient": transient.ANALYSIS,
    "checks": checks.ANALYSIS,
}
