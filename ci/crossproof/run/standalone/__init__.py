"""Programs with their own `main`: existing runners that print their outputs, and test suites."""
