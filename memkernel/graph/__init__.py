"""Records, the entities that they mention, and the links between them.

Entities are found in the records each time and never stored, so none outlives a forget.
"""
