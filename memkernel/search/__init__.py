"""Terms, embeddings, the in-memory index, ranking and explanation."""
