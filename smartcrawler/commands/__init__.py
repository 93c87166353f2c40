"""The commands, one module each. Scrapy imports them all, so heavy imports wait for execute()."""

import gc

# Imports make many objects that last. Searching them for cycles again and again would take a fifth of a start-up.
gc.freeze()
gc.set_threshold(200_000)
