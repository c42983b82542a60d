"""The `apt` source: the distribution's packages, from this machine's mirrors, with no root."""
