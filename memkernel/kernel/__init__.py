"""The IPython extension. It only parses, calls and renders."""
