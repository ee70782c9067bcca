"""What a run can be made of, by name. An entry is "module:name", and is imported only when it is used."""

from typing import Any

from simulators.registry import Registry

# Subclasses of ModelFamily.
MODELS: Registry[Any] = Registry(
    {
        "transformer": "markovgen.transformer.family:Transformer",
        "gpt": "markovgen.gpt.family:Gpt",
        "accordion": "markovgen.composition.relu_families:Accordion",
        "residual": "markovgen.composition.relu_families:Residual",
        "fully-connected": "markovgen.composition.relu_families:FullyConnected",
        "shallow": "markovgen.composition.relu_families:Shallow",
        "kernel": "markovgen.composition.kernel:Kernel",
    }
)

# Subclasses of DataSource. A run takes the last one that claims its settings.
DATA_SOURCES: Registry[Any] = Registry(
    {
        "chain": "markovgen.runs.data.chain:ChainSource",
        "tokens": "markovgen.runs.data.tokens:TokenSource",
        "table": "markovgen.runs.data.table:TableSource",
        "sequence": "markovgen.runs.data.sequence:SequenceSource",
    }
)

# Functions from a run's Evidence to a Check.
CHECKS: Registry[Any] = Registry(
    {
        "duality": "markovgen.runs.checks.networks:duality",
        "coverage": "markovgen.runs.checks.paths:coverage",
        "rate": "markovgen.runs.checks.paths:rate",
        "transient": "markovgen.runs.checks.transient:transient",
        "gap": "markovgen.runs.checks.networks:gap",
    }
)
