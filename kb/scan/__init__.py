"""From one file's bytes to its outline, syntax tree and chunks."""
