"""What git knows of a snapshot's files: the commits that changed them, and how they differ from a commit."""
