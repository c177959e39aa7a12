"""Reading a statement closely enough to tell a rewording from a different fact."""
