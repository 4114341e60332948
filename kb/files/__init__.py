"""Finding a project's files, reading them and decoding their text."""
