"""The sandbox's own failures."""


class SandboxError(RuntimeError):
    """The sandbox could not do what it was asked. The message says why."""
