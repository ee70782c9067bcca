"""Tables 2 to 6 of "Reality Only Happens Once", with reference values computed apart from this package.

activations.json: `printed` is Table 2; `sup` is each derivative's supremum to 12 digits, by root finding.
layers.json: one entry for each row of Tables 3 to 6. `caps` are the parameters with which the authors' program
prints that row, which in 24 rows are not those of its label. `attained` is a derivative that a member of the
class reaches: the supremum for the perceptron and one-token attention, and a search's best elsewhere.
"""

import json
from pathlib import Path

ACTIVATION_ROWS = json.loads(Path(__file__).with_name("activations.json").read_text())
LAYER_ROWS = json.loads(Path(__file__).with_name("layers.json").read_text())
