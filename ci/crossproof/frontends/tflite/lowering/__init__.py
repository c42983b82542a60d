"""From each operator to a call of a built-in kernel, with its parameters worked out."""
