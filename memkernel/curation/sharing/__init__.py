"""Spaces and their members, and the copies that pass between spaces."""
