"""The platforms that come with SmartCrawler. Each file here is one, and the registry finds it by itself."""
