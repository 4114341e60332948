"""From source units to checked target code: requests, replies, checks and repair."""
