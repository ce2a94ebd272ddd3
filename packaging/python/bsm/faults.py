"""What the package raises, and what it warns of."""

import warnings


class Error(Exception):
    """bsmc refused the model, the data or an option. The text is its message."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ModelWarning(UserWarning):
    """A remark on the model, the data or the draws, which may still be trusted."""


class UntrustedWarning(UserWarning):
    """The run's diagnostics say not to trust its draws."""


# Python would show a warning only once for each line, as in a loop over data sets.
warnings.simplefilter("always", UntrustedWarning, append=True)
