"""Finding what is wrong in a store, without changing it."""
