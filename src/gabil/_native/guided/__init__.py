"""The search whose operators look at the data."""
