"""SmartCrawler finds the searchable databases on a topic and surfaces their records."""

__version__ = "0.1.0"
