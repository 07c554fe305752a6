"""Packed tables, rules and populations."""
