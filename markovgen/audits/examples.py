"""Three series that statsmodels ships."""

from dataclasses import replace

import numpy as np

from markovgen.reading import Series, as_series
from simulators.errors import check_choice

EXAMPLES = ("sunspots", "co2", "gdp")


def load_example(name: str) -> Series:
    """Yearly sunspot numbers, weekly CO2 at Mauna Loa, or the quarterly growth of US real GDP in percent."""
    check_choice("--example", name, EXAMPLES)
    import pandas as pd
    from statsmodels.datasets import co2, macrodata, sunspots

    if name == "co2":
        return as_series(co2.load_pandas().data.rename_axis("week"))
    if name == "sunspots":
        table = sunspots.load_pandas().data
        years = pd.to_datetime(table["YEAR"].astype(int).astype(str), format="%Y")
        series = as_series(pd.Series(table["SUNACTIVITY"].to_numpy(), years, name="sunspots"))
        return replace(series, times=years.to_numpy().astype("datetime64[Y]"))
    table = macrodata.load_pandas().data
    quarters = pd.to_datetime({"year": table["year"], "month": 3 * table["quarter"] - 2, "day": 1})[1:]
    quarters.name = "quarter"
    series = as_series(pd.Series(100 * np.diff(np.log(table["realgdp"])), quarters, name="GDP growth, %"))
    return replace(series, times=quarters.to_numpy().astype("datetime64[M]"))
