"""Downloader middleware: the one home of each rule that every request obeys."""
