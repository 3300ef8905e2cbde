"""The error for mistakes that a user can mend."""


class InputError(ValueError):
    """Names the file or setting, the value and the remedy. Commands print it without a traceback."""
