"""The SQLite catalog and the Chroma collections, either of which rebuilds the other."""
