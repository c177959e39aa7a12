"""What each interactive view asks of the store, as calls that take and return JSON."""
