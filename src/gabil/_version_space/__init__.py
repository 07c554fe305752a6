"""Version spaces. Nothing here imports the genetic search."""
