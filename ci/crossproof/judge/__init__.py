"""From what a run gave back to a verdict, and to the reason for a failure. Starts no child."""
