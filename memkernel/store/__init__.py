"""Schema, transactions and erasure: the only SQL on our own store."""
