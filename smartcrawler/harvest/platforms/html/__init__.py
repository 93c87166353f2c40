"""The HTML form as a source: submitting it, and reading its result pages and record pages."""
