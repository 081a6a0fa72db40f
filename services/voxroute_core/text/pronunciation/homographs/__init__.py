"""Chooses the reading of an English homograph by its context. NOTICE credits the training data."""

from voxroute_core.text.pronunciation.homographs.finder import find, first_unsettled, load

__all__ = ["find", "first_unsettled", "load"]
