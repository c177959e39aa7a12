"""Looking for forgotten text. It shares no code with erasure, so a fault there cannot hide here.

It runs as a process of its own: closing a database file would drop the caller's locks on it.
"""
