"""How much of a page is read. Each limit is well above what real pages need."""

URL_LENGTH = 2083
PATH_SEGMENTS = 30
SEGMENT_REPEATS = 3
NESTING = 512  # where Chromium flattens the tree too
TAGS = 300_000
ATTRIBUTES = 256
LINKS = 20_000
FORMS = 200
CONTROLS = 2_000
OPTIONS = 1_000
TEXT_CHARACTERS = 1_000_000
SITEMAP_URLS = 50_000
SITEMAP_BYTES = 50 * 2**20
