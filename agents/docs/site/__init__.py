"""The static HTML site, made from the Markdown pages and the stored source."""
