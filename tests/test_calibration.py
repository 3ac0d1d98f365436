"""A quick, seeded part of `make calibrate`. The limits allow for the sampling error of so few replicates."""

import pytest

from calibration import validity
from calibration.harness import rates


@pytest.mark.parametrize(("families", "data"), [("dominated", "complete"), ("small", "20% missing, ties")])
def test_validity_keeps_its_error_rates(families, data):
    found = rates(validity.replicate, 40, 1, families, data, "calibrated", validity.truth_of(data, "calibrated"))
    assert all(0.9 <= found[name] <= 0.99 for name in ("pair", "concept cell", "discrimination", "method terms"))
    assert all(rate <= 0.15 for name, rate in found.items() if name.startswith("false"))
    assert found["power concept term"] > 0.9
