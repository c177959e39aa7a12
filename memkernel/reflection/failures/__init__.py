"""Failures, the evidence that something fixed them, and the pitfalls that keep both."""
