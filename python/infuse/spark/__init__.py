"""Checks rules on Spark DataFrames, with the results of one machine on the same rows sorted by time and then id."""

from ._check import Result, check, explain

__all__ = ["Result", "check", "explain"]
