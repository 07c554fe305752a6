"""The search for scorecards."""
