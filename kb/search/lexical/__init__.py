"""The lexical index: how text becomes terms and documents, and how tantivy holds them."""
