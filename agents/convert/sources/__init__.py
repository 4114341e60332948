"""What conversion knows of each source language."""
