"""What the demo's databases hold. The library and the repository both have Gould's Birds of Europe."""

from typing import NamedTuple


class Bird(NamedTuple):
    name: str
    family: str
    habitat: str


class Book(NamedTuple):
    title: str
    author: str
    year: str
    subject: str


_BIRDS = """
Grey heron|Herons|rivers and lakes
Purple heron|Herons|reed beds
Little egret|Herons|estuaries and marshes
Eurasian bittern|Herons|reed beds
Mute swan|Wildfowl|rivers and lakes
Greylag goose|Wildfowl|marshes and farmland
Common eider|Wildfowl|rocky coasts
Tufted duck|Wildfowl|lakes and gravel pits
Barn owl|Owls|open farmland
Tawny owl|Owls|old woodland
Snowy owl|Owls|arctic tundra
Golden eagle|Raptors|mountains and moors
Red kite|Raptors|woodland and farmland
Osprey|Raptors|lakes and estuaries
Marsh harrier|Raptors|reed beds and marshes
Atlantic puffin|Auks|grassy sea cliffs
Razorbill|Auks|rocky sea cliffs
Arctic tern|Terns|coasts and tundra
Little tern|Terns|shingle beaches
Eurasian curlew|Waders|moors and estuaries
Northern lapwing|Waders|wet farmland
Pied avocet|Waders|coastal lagoons
Green woodpecker|Woodpeckers|parks and woodland
Black woodpecker|Woodpeckers|mountain forest
"""
_LIBRARY = """
The Natural History of Selborne|White, Gilbert|1789|Britain
A History of British Birds|Bewick, Thomas|1797|Britain
Ornithological Dictionary|Montagu, George|1802|Dictionaries
American Ornithology|Wilson, Alexander|1808|North America
The Birds of America|Audubon, John James|1827|North America
The Birds of Europe|Gould, John|1837|Europe
A History of British Birds|Yarrell, William|1843|Britain
Key to North American Birds|Coues, Elliott|1872|North America
A Dictionary of Birds|Newton, Alfred|1896|Dictionaries
Territory in Bird Life|Howard, Eliot|1920|Behaviour
A Field Guide to the Birds|Peterson, Roger Tory|1934|North America
The Life of the Robin|Lack, David|1943|Behaviour
"""
_REPOSITORY = """
Illustrations of the family of Psittacidae, or parrots|Lear, Edward|1832|Parrots
The birds of Europe|Gould, J.|1837|Europe
The birds of Australia|Gould, J.|1848|Australia
A history of the birds of New Zealand|Buller, Walter|1873|New Zealand
Birds through an opera-glass|Merriam, Florence|1889|North America
Handbook of birds of eastern North America|Chapman, Frank|1895|North America
Birds in London|Hudson, W. H.|1898|Britain
Bird watching|Selous, Edmund|1901|Behaviour
"""

BIRDS = [Bird(*line.split("|")) for line in _BIRDS.strip().splitlines()]
LIBRARY, REPOSITORY = ([Book(*line.split("|")) for line in x.strip().splitlines()] for x in (_LIBRARY, _REPOSITORY))
