"""Files to outlines, chunks and syntax trees."""
