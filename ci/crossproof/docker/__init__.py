"""`--docker`: the executor's steps, run in a container."""
