"""How well and how fast search finds files, with Semble beside it, and the fitting of its weights."""
