"""The smartcrawler command: the project's Scrapy commands, from any folder."""

import os
import sys
from pathlib import Path

from smartcrawler import __version__, commands


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(f"SmartCrawler {__version__}")
        return
    # The command modules load after their package, which tunes the garbage collector for quicker imports.
    from scrapy.cmdline import execute
    from scrapy.utils.misc import walk_modules_iter

    jobs = {
        module.__name__.rpartition(".")[2]: module.Command().short_desc()
        for module in walk_modules_iter(commands.__name__)
        if hasattr(module, "Command")
    }
    if arguments and arguments[0] in jobs:
        os.environ["SCRAPY_SETTINGS_MODULE"] = "smartcrawler.settings"
        sys.path.append(str(Path.cwd()))  # for the user's own providers and pipelines; last, so that it hides nothing
        execute(["smartcrawler", *arguments])
    is_mistake = bool(arguments) and arguments[0] not in ("-h", "--help", "help")
    lines = [f"error: unknown command {arguments[0]!r}"] if is_mistake else []
    lines += [
        "Usage: smartcrawler COMMAND [-h] [options]",
        "",
        *(f"  {name:8}  {job}" for name, job in jobs.items()),
    ]
    print("\n".join(lines), file=sys.stderr if is_mistake else sys.stdout)
    sys.exit(2 if is_mistake else 0)


if __name__ == "__main__":
    main()
