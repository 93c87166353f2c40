"""scrapyd-deploy builds its egg from this file; the metadata is in pyproject.toml."""

from setuptools import setup

setup()
