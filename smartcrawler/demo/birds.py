"""The demo's records."""

from typing import NamedTuple


class Bird(NamedTuple):
    name: str
    family: str
    habitat: str


_TABLE = """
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
BIRDS = [Bird(*line.split("|")) for line in _TABLE.strip().splitlines()]
