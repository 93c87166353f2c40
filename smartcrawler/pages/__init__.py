"""From bytes to a parsed page: text, links, URL keys and fingerprints."""
