"""The functions that other people's loops call."""
