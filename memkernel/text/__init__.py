"""Pure functions on untrusted text."""
