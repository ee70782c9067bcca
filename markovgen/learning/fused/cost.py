"""What fused steps cost, roughly. It is asked before any refusal, so it loads no torch and builds nothing."""

from markovgen.learning.family import Cost
from markovgen.learning.fused.build import MOST_FUSED_WEIGHTS, Unavailable, compiler_program
from markovgen.learning.settings import LearnerSettings

PRODUCT_SECONDS = 1.2e-10  # of one example, for each product of two numbers in its forward pass
START_SECONDS = 2e-3
LANES = 8
PLAIN_SLOWDOWN = 4.0  # of a small network, where there is no compiler
BYTES_PER_WEIGHT = 40


def fused_cost(settings: LearnerSettings, parameters: int, products: int, replicas: int) -> Cost:
    """`products` counts those of two numbers in the forward pass of one window."""
    examples = settings.batch + -settings.batch % LANES
    seconds = replicas * (START_SECONDS + settings.steps * examples * products * PRODUCT_SECONDS)
    try:
        compiler_program()
    except Unavailable:
        if parameters <= MOST_FUSED_WEIGHTS:
            seconds *= PLAIN_SLOWDOWN
    activations = 40 * settings.window * settings.depth * max(settings.hidden) * (64 + settings.batch)
    return Cost(seconds, BYTES_PER_WEIGHT * parameters + activations)
