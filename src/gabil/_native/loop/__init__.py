"""What every search shares: the generation loop, its threads, its deadline and its random numbers."""
