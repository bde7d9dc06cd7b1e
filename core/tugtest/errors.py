"""Failures whose message is written for the user, and so is shown without a traceback."""


class TugtestError(Exception):
    """Base of every error that Tugtest explains in words."""

    exit_status = 2


class InputError(TugtestError):
    """A file or an option is wrong. The message names the file, the place and the cause."""


class StoreError(TugtestError):
    """The store can't be read or written."""


class DamagedStore(StoreError):
    """The store's file is not as Tugtest wrote it. Nothing more is written to it."""


class ModelError(TugtestError):
    """A model can't be loaded or has failed. The message says what to do."""

    exit_status = 3


class Cancelled(Exception):
    """Work stopped because nobody wants its result any more."""
