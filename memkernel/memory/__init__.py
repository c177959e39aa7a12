"""The rules for writing atoms and turns."""
