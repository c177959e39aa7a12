"""Procedures as the SKILL.md folders that agents load."""
