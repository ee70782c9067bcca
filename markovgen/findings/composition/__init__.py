"""The analyses for "How DNNs break the Curse of Dimensionality". docs/composition-studies.md describes them."""

from markovgen.findings.answer import Analysis
from markovgen.findings.composition import bounds, curves, effective, maps, middle, regularisers, slopes, symmetry

ANALYSES: dict[str, Analysis] = {
    "learning-curves": curves.ANALYSIS,
    "slopes": slopes.ANALYSIS,
    "rate-map": maps.ANALYSIS,
    "network-bounds": bounds.ANALYSIS,
    "middle-dimension": middle.ANALYSIS,
    "symmetry": symmetry.ANALYSIS,
    "regularisers": regularisers.ANALYSIS,
    "effective-sample": effective.ANALYSIS,
}
