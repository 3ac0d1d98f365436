"""Checks that scores are what they seem. Each module has one check, with its rule and its wording.

`vetting` runs them on a whole input. The readers call those that need the cells as written.
"""
