"""The knowledge base: files, scanned into chunks, stored and searched. It knows no language model."""
