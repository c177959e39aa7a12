"""Putting memkernel into a host's configuration, and taking it out."""
