"""Every error that a user can meet. Its text is one line naming the cause and the mend."""

OUT_OF_MEMORY = "The memory ran out. Close other programs or raise the limit, and try again."


class MeigaraError(Exception):
    """Work that could not be done."""

    exit_code = 1
    is_transient = False  # whether simply trying again may help


class InputError(MeigaraError):
    """A wrong argument, setting or file. Nothing was changed."""

    exit_code = 2


class StoreError(MeigaraError):
    """The store is damaged, or cannot be written."""


class LockedError(MeigaraError):
    """Another process is writing to the workspace."""


class SourceError(MeigaraError):
    """A data service refused, or could not be reached."""

    is_transient = True


class DataError(MeigaraError):
    """The stored data is too thin or too doubtful to rank."""
