"""Fuzzes the page, URL, form and result readers, and the frontier: python -m benchmarks.fuzz -max_total_time=600"""

import sys

import atheris

with atheris.instrument_imports(include=["smartcrawler"]):
    from tests.support.exercise import PIECES, exercise

_PIECES = [piece.encode() for piece in PIECES]


def run(data: bytes) -> None:
    """Half of the inputs are raw bytes. In the others, high bytes stand for pieces of markup."""
    is_raw = data[:1] < b"\x80"
    exercise(
        data[1:]
        if is_raw
        else b"".join(_PIECES[byte % len(_PIECES)] if byte > 127 else bytes([byte]) for byte in data[1:])
    )


if __name__ == "__main__":
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
