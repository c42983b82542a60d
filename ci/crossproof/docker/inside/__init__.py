"""What runs in a container, on the image's Python. See docker/program.py for its rules."""
