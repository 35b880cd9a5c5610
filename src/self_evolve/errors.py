"""The one error that people see."""


class Problem(Exception):
    """Says what happened, what was left alone and what to do next.

    `code` is part of the JSON output, so a released code keeps its name.
    """

    def __init__(self, code: str, message: str, suggestion: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.suggestion = suggestion
        self.retryable = retryable
