"""Data with known truth, for the demo, the tests and calibration."""
