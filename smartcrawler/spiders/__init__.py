"""The spiders. Each names its arguments and lists its tasks, which are in the package `crawl`."""
