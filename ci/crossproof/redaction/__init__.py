"""Keeps the values of `${env.NAME}` out of everything that is shown or stored."""

from crossproof.redaction.secrets import Secrets, names_in, placeholder

__all__ = ["Secrets", "names_in", "placeholder"]
