"""Finding what is wrong with a store."""
