"""The checks that `--checks` names. Each takes a run's `Evidence`, and returns a `Check`."""
