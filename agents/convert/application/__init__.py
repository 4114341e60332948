"""What an application needs besides its code: counterparts of libraries, a stack, templates and tables of data."""
