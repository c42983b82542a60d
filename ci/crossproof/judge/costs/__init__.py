"""A case's figures: what they are, what they are made of, and whether they are within budget."""
