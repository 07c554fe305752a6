"""Bins, the schema, and the examples that a learner keeps."""
