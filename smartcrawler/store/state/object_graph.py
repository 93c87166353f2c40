"""A graph of objects as JSON, with their types, their sharing and their cycles.

Unlike a pickle it is only data: reading it builds instances of the listed classes, and runs none of their code.
"""

import gc
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_PLAIN = frozenset((str, int, float, bool, type(None)))
_SEQUENCES = (list, tuple, set, deque)
_MAPPINGS = (dict, Counter)


class GraphCodec:
    """Writes each value that is not plain as a list that starts with the name of its type.

    Instances stand in a table and are referred to by their number in it, so they keep their identity.
    Containers and named tuples are written in place, so one that two objects share comes back as two.
    """

    def __init__(self, classes: Iterable[type], given: Sequence[object] = ()) -> None:
        """The objects in `given` are not written, as the reader has them too."""
        self._types = {kind.__name__: kind for kind in (*_SEQUENCES, *_MAPPINGS, *classes)}
        self._given = given

    def encode(self, root: object) -> list[Any]:
        """Raises TypeError for an instance of a class that is not listed."""
        objects: list[Any] = list(self._given)
        numbers = {id(known): number for number, known in enumerate(objects)}
        listed = set(self._types.values())

        def encoded(values: Iterable[Any]) -> list[Any]:
            return [value if type(value) in _PLAIN else tagged(value) for value in values]

        def tagged(value: Any) -> list[Any]:
            kind = type(value)
            if id(value) in numbers:
                return ["@", numbers[id(value)]]
            if kind not in listed:
                raise TypeError(f"{kind.__name__} is not among the classes that may be written")
            if kind in _MAPPINGS:
                return [kind.__name__, encoded(value), encoded(value.values())]
            if isinstance(value, _SEQUENCES):
                return [kind.__name__, encoded(value)]
            numbers[id(value)] = len(objects)
            objects.append(value)
            return ["@", len(objects) - 1]

        with _no_collection():
            top, table, attributes = encoded([root]), [], {}
            # The list grows while it is walked, which keeps a long chain of objects from exhausting the stack.
            for number, instance in enumerate(objects):
                if number >= len(self._given):
                    name = type(instance).__name__
                    if name not in attributes:
                        attributes[name] = list(getattr(instance, "__slots__", None) or vars(instance))
                    table.append([name, encoded([getattr(instance, attribute) for attribute in attributes[name]])])
        return [attributes, table, top]

    def decode(self, stored: list[Any]) -> Any:
        """Raises LookupError, TypeError, ValueError or AttributeError if it does not fit the classes."""
        attributes, table, top = stored

        def decoded(values: list[Any]) -> list[Any]:
            return [built(*value) if type(value) is list else value for value in values]

        def built(name: str, first: Any, values: Any = None) -> Any:
            if name == "@":
                return objects[first]
            kind = self._types[name]
            if kind in _MAPPINGS:
                return kind(dict(zip(decoded(first), decoded(values), strict=True)))
            return kind(decoded(first)) if kind in _SEQUENCES else tuple.__new__(kind, decoded(first))

        with _no_collection():
            instances: list[Any] = [object.__new__(self._types[name]) for name, _ in table]
            objects = [*self._given, *instances]
            for instance, (name, values) in zip(instances, table, strict=True):
                for attribute, value in zip(attributes[name], decoded(values), strict=True):
                    setattr(instance, attribute, value)
            return decoded(top)[0]


@contextmanager
def _no_collection() -> Iterator[None]:
    """Looking for garbage among millions of new lists, none of which is garbage, would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
