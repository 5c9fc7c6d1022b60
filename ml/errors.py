"""The one error that is the input's fault."""


class BadInputError(Exception):
    """A file, data set or model cannot be used. The message names the cause, for a person."""
