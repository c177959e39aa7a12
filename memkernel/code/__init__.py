"""The project's definitions, imports and calls, in a cache that can be deleted at any time."""
