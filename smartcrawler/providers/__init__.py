"""The search engines and registries that name sites. The names below are public, for a provider of the user's own."""

from smartcrawler.providers.base import Answer, Hit, Provider, ProviderError, Query

__all__ = ["Answer", "Hit", "Provider", "ProviderError", "Query"]
