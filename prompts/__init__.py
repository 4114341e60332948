"""Every prompt, as a Markdown template."""
