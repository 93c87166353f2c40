"""Lists of seeds and queries as people give them: typed in, or saved from an editor, a spreadsheet or a browser."""

from smartcrawler.options.inputs.addresses import as_address, with_other_scheme
from smartcrawler.options.inputs.files import Note
from smartcrawler.options.inputs.queries import read_queries
from smartcrawler.options.inputs.seeds import Seed, read_seeds

__all__ = ["Note", "Seed", "as_address", "read_queries", "read_seeds", "with_other_scheme"]
