"""The one exception by which the emulator refuses a call."""

from __future__ import annotations


class AwsError(Exception):
    """Reaches the client as an AWS error, in the protocol of the service that was called."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status
