"""Where cases come from, besides a recording: files, variation, shrinking and the model."""
