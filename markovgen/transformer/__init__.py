"""The transformer of "Reality Only Happens Once": its shape, layers, fused step, class and adversary."""
