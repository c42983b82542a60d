"""Makes one set of results from those of several jobs."""
