"""The commands, one module each. Scrapy imports them all, so heavy imports wait for run()."""
