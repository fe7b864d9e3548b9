"""The one kind of error that users see."""


class UserError(Exception):
    """A failure that the user can act on. The message is one line: the cause, then the fix."""
