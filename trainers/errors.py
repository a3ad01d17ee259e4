"""The error that is shown without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the cure."""

    exit_status = 2


class RunFailed(UserError):
    """The input was accepted, but the work could not be finished."""

    exit_status = 1
