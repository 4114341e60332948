"""Makes the converted files a project: resources, a manifest, and a page on what is left to do."""
