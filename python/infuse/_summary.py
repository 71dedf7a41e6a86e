"""What a check covered."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """What `check` checked and found, and what it could not check."""

    status: int
    """As the command's exit status: 0 if all was checked and nothing found, 1 if something was found, and 2 if something went unchecked."""
    records: int
    refused: int
    refused_values: int
    """Of `refused`, the optional values that were refused by themselves. Their records were checked without them."""
    too_late: int
    """The late records that were not checked in full."""
    pending: int
    """The records whose deadline lies after the end of the data."""
    violations: int
    """Those raised by the constraints that have no alarm."""
    alarms: int
    dropped: int
    withdrawn: int
    warnings: list[str]
    """A sentence for each way in which something went unchecked, apart from refusals."""
    notes: list[str]
    """A sentence for each other thing that is worth knowing, such as how many records lacked a value."""

    @property
    def all_checked(self) -> bool:
        return self.status != 2
