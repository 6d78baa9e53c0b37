"""Times each feature through the program and through Python, beside its peers."""
