"""Questions about the code, answered with checked citations."""
