"""The errors that the command line reports as one message, without a traceback."""


class InputError(ValueError):
    """Something the user supplied is wrong. The message names the file, the key and the mend."""


class RunError(RuntimeError):
    """A run could not start or go on, through no fault of its input."""
