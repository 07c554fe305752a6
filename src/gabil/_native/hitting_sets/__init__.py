"""Version spaces as the hitting sets of a hypergraph."""
