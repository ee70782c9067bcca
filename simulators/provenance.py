"""Where a number comes from, from the strongest origin to the weakest."""

from typing import Literal, get_args

Provenance = Literal["proved", "numerical", "estimated", "assumed"]


def weakest(*provenances: Provenance) -> Provenance:
    return max(provenances, key=get_args(Provenance).index)
