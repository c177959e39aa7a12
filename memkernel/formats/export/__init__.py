"""Writing a store's records out, in one module for each format."""
