"""Finding an installed browser, and the options that cut it off from the network."""

from shutil import which

_PROGRAMS = (
    # The headless shell, which is what Playwright installs, opens no window and so starts much faster.
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
)
# What a page may load is fetched by Scrapy and handed in.
NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


class NoBrowserError(Exception):
    pass


def browser_on_path() -> str | None:
    return next(filter(None, map(which, _PROGRAMS)), None)
