"""The errors that users see as one line, without a traceback."""


class InputError(ValueError):
    """A setting, file or address that cannot be used. The message names the cause and the cure."""
