"""The two ways in which engine work ends early."""


class UserError(Exception):
    """The input or settings cannot work. The message names the cause, in one line, for the user."""


class Cancelled(Exception):
    """The user stopped the work."""
