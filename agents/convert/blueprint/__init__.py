"""What becomes of each file, module and definition: drafted by code, and kept in a file that the user can edit."""
