"""Finding forgotten text in notebooks, and taking it out of them."""
