"""Markdown pages, and the links between them."""
