"""The search engines and registries that name sites. Config.build_providers() lists them all."""
