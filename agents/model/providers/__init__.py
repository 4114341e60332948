"""What differs between the servers and programs that a model can be reached through."""
