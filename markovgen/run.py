"""`python -m markovgen.run` is `markovgen run`."""

import sys

from markovgen.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
