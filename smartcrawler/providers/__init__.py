"""Search providers: a query becomes a call, and a reply becomes hits. Nothing here does I/O."""
