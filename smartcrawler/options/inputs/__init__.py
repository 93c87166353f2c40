"""Seeds, queries and verdicts as people give them: typed in, or saved from an editor, a spreadsheet or a browser."""

from smartcrawler.options.inputs.addresses import as_address, with_other_scheme
from smartcrawler.options.inputs.files import Note
from smartcrawler.options.inputs.reader import InputReader
from smartcrawler.options.inputs.seeds import Seed
from smartcrawler.options.inputs.verdicts import Vetting, as_verdict, read_vettings

__all__ = [
    "InputReader",
    "Note",
    "Seed",
    "Vetting",
    "as_address",
    "as_verdict",
    "read_vettings",
    "with_other_scheme",
]
