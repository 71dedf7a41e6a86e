"""Checks first-order constraints over sensor data, with the rules and the engine that run in a gateway.

>>> result = infuse.check(infuse.Rules.load("taxi.rules"), frame, id="row")
>>> result.events.to_pandas()

`infuse.spark` does the same on a cluster.
"""

from ._check import Result, check
from ._checker import Checker, Outcome
from ._errors import Diagnostic, LoadError, SnapshotError
from ._files import File
from ._rules import Rules
from ._suggest import suggest
from ._summary import Summary

__all__ = ["Checker", "Diagnostic", "File", "LoadError", "Outcome", "Result", "Rules", "SnapshotError", "Summary", "check", "suggest"]
