"""Rules applied to rows, and compared with each other."""
