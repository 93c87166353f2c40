"""The spiders. They move requests and replies; the decisions are made underneath."""
