"""The four-number audit."""

from benchvalid.analyses.transport.grade import audit

__all__ = ["audit"]
