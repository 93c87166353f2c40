"""A graph of objects as JSON, with their types, their sharing and their cycles.

Unlike a pickle it is only data: reading it builds instances of the listed classes, and runs none of their code.

For speed, values are written in columns. A column is a list of values, such as one attribute of many instances,
and is one of these:

    ["plain", values]                    numbers, booleans and None
    ["strings", numbers]                 by their place in the graph's table of strings
    ["instances", numbers]               by their place in its table of instances, so they keep their identity
    [type, lengths, members]             sequences, sets and named tuples; their members are one column
    [type, lengths, keys, values]        mappings
    ["mixed", choices, columns]          each value comes from the column that its choice names

A container that two objects share therefore comes back as two.
"""

import gc
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any

Column = list[Any]

_PLAIN = frozenset((int, float, bool, type(None)))
_SEQUENCES = (list, tuple, set, deque)
_MAPPINGS = (dict, Counter)


def encode_graph(root: object, classes: Iterable[type], given: Sequence[object] = ()) -> dict[str, Any]:
    """Return the graph under `root` as JSON data. An object of an unlisted class raises TypeError.

    The objects in `given` are not written, as the reader has them too.
    """
    with _no_collection():
        return _Encoder(classes, given).graph(root)


def decode_graph(graph: dict[str, Any], classes: Iterable[type], given: Sequence[object] = ()) -> Any:
    """Rebuild a graph. Raises LookupError, TypeError, ValueError or AttributeError if it does not fit the classes."""
    with _no_collection():
        return _Decoder(classes, given).root(graph)


class _Encoder:
    def __init__(self, classes: Iterable[type], given: Sequence[object]) -> None:
        self._listed = {*_SEQUENCES, *_MAPPINGS, *classes}
        self._strings: dict[str, int] = {}
        self._numbers = {id(known): number for number, known in enumerate(given)}
        self._class_names: list[str] = []
        self._unwritten: defaultdict[type, list[object]] = defaultdict(list)

    def graph(self, root: object) -> dict[str, Any]:
        top, groups = self._column([root]), []
        # Writing instances finds further ones. A loop, since a long chain of them would exhaust the stack.
        while self._unwritten:
            kind = next(iter(self._unwritten))
            instances = self._unwritten.pop(kind)
            names = getattr(kind, "__slots__", None) or vars(instances[0])
            attributes = {name: self._column(list(map(attrgetter(name), instances))) for name in names}
            groups.append([self._column(instances), attributes])
        return {"strings": list(self._strings), "classes": self._class_names, "groups": groups, "root": top}

    def _column(self, values: list[Any]) -> Column:
        kinds = set(map(type, values))
        if kinds <= _PLAIN:
            return ["plain", values]
        if len(kinds) > 1:
            choice_of = {kind: choice for choice, kind in enumerate(kinds)}
            columns = [self._column([value for value in values if type(value) is kind]) for kind in kinds]
            return ["mixed", [choice_of[type(value)] for value in values], columns]
        [kind] = kinds
        if kind is str:
            strings = self._strings
            return ["strings", [strings.setdefault(text, len(strings)) for text in values]]
        if kind not in self._listed or not issubclass(kind, (*_SEQUENCES, *_MAPPINGS)):
            return ["instances", list(map(self._number_of, values))]
        column = [kind.__name__, list(map(len, values)), self._column(list(chain.from_iterable(values)))]
        if kind in _MAPPINGS:
            column.append(self._column(list(chain.from_iterable(map(dict.values, values)))))
        return column

    def _number_of(self, instance: object) -> int:
        if id(instance) not in self._numbers:
            kind = type(instance)
            if kind not in self._listed:
                raise TypeError(f"{kind.__name__} is not among the classes that may be written")
            self._numbers[id(instance)] = len(self._numbers)
            self._class_names.append(kind.__name__)
            self._unwritten[kind].append(instance)
        return self._numbers[id(instance)]


class _Decoder:
    def __init__(self, classes: Iterable[type], given: Sequence[object]) -> None:
        self._types = {kind.__name__: kind for kind in (*_SEQUENCES, *_MAPPINGS, *classes)}
        self._tables: dict[str, list[Any]] = {"instances": list(given)}

    def root(self, graph: dict[str, Any]) -> Any:
        self._tables["strings"] = graph["strings"]
        self._tables["instances"] += [object.__new__(self._types[name]) for name in graph["classes"]]
        for members, attributes in graph["groups"]:
            instances = self._values(members)
            for name, column in attributes.items():
                for instance, value in zip(instances, self._values(column), strict=True):
                    setattr(instance, name, value)
        [root] = self._values(graph["root"])
        return root

    def _values(self, column: Column) -> list[Any]:
        name, entries, *parts = column
        if name == "plain":
            return list(entries)
        if name in self._tables:
            return list(map(self._tables[name].__getitem__, entries))
        if name == "mixed":
            sources = [iter(self._values(part)) for part in parts[0]]
            return list(map(next, map(sources.__getitem__, entries)))
        kind = self._types[name]
        members = zip(*map(self._values, parts), strict=True) if kind in _MAPPINGS else iter(self._values(parts[0]))
        slices = map(islice, repeat(members), entries)
        if kind in _MAPPINGS:
            return [kind(dict(pairs)) for pairs in slices]
        return list(map(kind if kind in _SEQUENCES else partial(tuple.__new__, kind), slices))


@contextmanager
def _no_collection() -> Iterator[None]:
    """Pause the garbage collector, which would search all the new containers again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
