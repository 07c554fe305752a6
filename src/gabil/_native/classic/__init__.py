"""The published selection, crossover and mutation, and the repair."""
