"""Checks that scores are what they seem. Each module has one check, with its rule and its wording.

Those that need the cells as written are called by the readers: `sentinels`, `averages` and `grades`.
"""
