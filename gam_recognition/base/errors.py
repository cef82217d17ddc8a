"""The error that users are meant to read."""


class InputError(ValueError):
    """A bad image, name, file or option. The message is one line that names it and the cause."""
