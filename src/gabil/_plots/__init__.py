"""The plots, a file per subject. Importing any of them imports matplotlib."""
