"""Memory servers: importing from them, and deleting there."""
