"""The Markdown of each kind of page. Nothing here calls a model or touches the disk."""
