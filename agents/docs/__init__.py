"""Documentation for a whole project: structure from the scan, prose from a model, and both checked."""
