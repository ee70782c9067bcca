"""The comparison of the certificates, on a small real sweep."""

import csv
from statistics import median

import pytest

import markovgen as mg

STUDY = {
    "run": {"n": [512, 1024], "replicas": 2, "steps": 60, "adversaries": 0, "distances": False, "risk_samples": 2000},
    "case": [{"label": "one"}, {"label": "many", "window": 6}],
}


def test_each_route_is_set_against_the_risk_of_its_own_network(tmp_path):
    sweep = mg.run_sweep(STUDY, out=tmp_path, jobs=1)
    report = mg.write_report(tmp_path, formats=["csv", "html"], analyses=["certificates"])
    with open(tmp_path / "tables" / "certificates.csv", encoding="utf-8-sig") as file:
        one, many = csv.DictReader(file)
    rows = [row for row in sweep.rows if row["case"] == "one"]
    training = median(row["risk_bound"] / row["future_risk"] for row in rows if row["n"] == 1024)
    held_out = median(row["held_out_bound"] / row["held_out_future_risk"] for row in rows if row["n"] == 512)
    assert (float(one["from training"]), float(one["held-out"])) == pytest.approx((training, held_out))
    assert (many["inputs"], many["T"], many["from training"]) == ("6", "1024", "")
    assert float(many["held-out"]) < float(many["Hoeffding"])
    assert report.headline.startswith("Of 2 cases, the tightest bound is")
