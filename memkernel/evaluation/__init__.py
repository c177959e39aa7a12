"""Scoring recall on labelled questions."""
