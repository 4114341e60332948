"""Summaries of files and folders, and the checked, bottom-up writing that the documentation shares."""
