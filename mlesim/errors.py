"""The errors that mlesim raises on purpose. Each message names the cause and the remedy."""


class MlesimError(Exception):
    """Base of every error that is about the user's request rather than a fault in mlesim."""


class InputError(MlesimError, ValueError):
    """An argument, table or file cannot be used as given."""


class StoreError(MlesimError, ValueError):
    """A results folder is missing, damaged, busy, or was made under other settings."""


class OneClassError(InputError):
    """A sample to be fitted holds only one class."""


class InstanceError(MlesimError, RuntimeError):
    """One instance of a simulation failed; the message gives its number, cell and cause."""
