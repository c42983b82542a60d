"""What one run works with: its output folder, its cache, its threads and its toolchains."""
