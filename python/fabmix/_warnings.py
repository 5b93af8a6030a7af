"""The engine's notes of caution, as warnings."""

import warnings
from collections.abc import Iterable


class FabmixWarning(UserWarning):
    """Something was assumed or not achieved that could change the answer, and the message says what to do."""


def warn(cautions: Iterable[str], stacklevel: int) -> None:
    for caution in cautions:
        warnings.warn(caution, FabmixWarning, stacklevel=stacklevel + 1)
