"""The commands, one module each. Scrapy imports them all, so heavy imports wait for execute()."""

import gc
import sys

# Imports make many objects that last. Searching them for cycles again and again would take a fifth of a start-up.
gc.freeze()
gc.set_threshold(200_000)

if "crawl" in sys.argv[1:2]:
    # As it is imported it looks up the file of every loaded module, so it goes before ours.
    import scrapy.core.downloader.contextfactory  # noqa: F401
