"""The one error that people see."""


class Problem(Exception):
    """Says what happened, what was left alone and what to do next.

    `code` is part of the JSON output, so a released code keeps its name.
    """

    def __init__(
        self, code: str, cause: str, suggestion: str, *, consequence: str = "", retryable: bool = False
    ) -> None:
        self.code = code
        self.cause = cause
        """What happened, for places where nothing was tried and so the consequence would mislead."""
        self.message = f"{cause} {consequence}" if consequence else cause
        super().__init__(self.message)
        self.suggestion = suggestion
        self.retryable = retryable

    @staticmethod
    def of(error: Exception) -> "Problem":
        """Whatever went wrong, in words for a person."""
        if isinstance(error, Problem):
            return error
        if isinstance(error, OSError):
            message = f"{error.filename or 'A file'} could not be used: {error.strerror or error}."
            return Problem("IO_ERROR", message, "Check that it exists, its permissions and the free space.")
        suggestion = "Run the command with SELF_EVOLVE_DEBUG=1, and report what that prints."
        return Problem("INTERNAL_ERROR", f"self-evolve met a bug of its own ({type(error).__name__}).", suggestion)
