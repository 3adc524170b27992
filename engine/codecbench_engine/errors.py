"""How a job fails."""


class JobError(Exception):
    """A failure that the user can act on. The message gives the cause."""


class Cancelled(Exception):
    """Raised in every other task once one has failed, or the user has interrupted."""
