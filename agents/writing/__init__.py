"""What summaries and documentation share: what to say of some files, and a model's checked text about them."""
