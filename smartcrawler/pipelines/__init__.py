"""The four item pipelines: URL dedup, text comparison, form detection, persistence."""
