"""Keeps the values of `${env.NAME}` out of everything that is shown or stored."""
