"""One reader per foreign format, and the import that drives them."""
