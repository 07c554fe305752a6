"""The experiments of Spears and Gordon, "Is Consistency Harmful?"."""
