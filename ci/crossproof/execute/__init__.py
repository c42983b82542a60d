"""The one way that crossproof starts a child process."""
