"""Everything that is decided before a model is asked."""
