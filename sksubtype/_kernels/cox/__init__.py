"""The Cox engine: one model and its restrictions, fitted to a tile of genes at a time."""
