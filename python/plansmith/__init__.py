"""Plansmith for PySpark. Every call hands its work to the `plansmith` command that this package carries."""

from plansmith._command import PlansmithError
from plansmith._frames import Candidate, Candidates, Explanation, candidates, capture, explain
from plansmith._session import enable, jar

__all__ = [
    "Candidate",
    "Candidates",
    "Explanation",
    "PlansmithError",
    "candidates",
    "capture",
    "enable",
    "explain",
    "jar",
]
