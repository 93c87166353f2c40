"""What a crawl finds and reports on the simulated web: beside the peers, without the model, or with each method off."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import get_args

from benchmarks.shared import SHARED
from benchmarks.simulation import LOCATE, PROFILES, in_parallel, scored
from smartcrawler.crawl.encoder import Encoder
from smartcrawler.options.config import DEFAULT_MODEL, Method

PEERS = SHARED / "simweb/peers"
WITH_MODEL = f"{LOCATE} -s SMARTCRAWLER_EMBEDDING_MODEL={DEFAULT_MODEL}"
COLOURS = ("#0b6e75", "#d99a2b", "#b5483a", "#6b6fb5", "#777")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", choices=("peers", "methods", "words", "nothing"), default="peers")
    parser.add_argument("--profile", choices=PROFILES, default="default")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--budget", type=int, default=2000)
    parser.add_argument("--crawl4ai", metavar="PYTHON", help="an interpreter that has Crawl4AI, to run it as a peer")
    parser.add_argument("--curve", type=Path, help="write the harvest curves to this SVG file")
    options = parser.parse_args()
    Encoder(DEFAULT_MODEL)  # downloads it now, since the crawls are behind the simulation's proxy
    crawlers = {"SmartCrawler": WITH_MODEL} | rivals(options)
    jobs = [(command, options.budget, options.profile, seed) for command in crawlers.values() for seed in options.seeds]
    results, runs, curves = iter(in_parallel(scored, jobs)), len(options.seeds), {}
    checkpoints = [limit for limit in (250, 500, 1000, 2000) if limit <= options.budget]
    print(
        "| Crawler |",
        *(f"{limit:,} |" for limit in checkpoints),
        "Exist | Reported | Right | Precision | Recall | F1 | Faults |",
    )
    for name in crawlers:
        rows = [row for _ in options.seeds for row in next(results)]
        found = [number for row in rows for number in row["found_at"]]
        curves[name] = [sum(number <= limit for number in found) / runs for limit in range(0, options.budget + 1, 10)]
        exist, reported, correct = (sum(row.get(key, 0) for row in rows) for key in ("exist", "reported", "correct"))
        faults = sum(row["robots_violations"] + row["bad_submissions"] + bool(row["exit"]) for row in rows)
        judged = " | ".join("-" * 5)
        if reported:
            shares = (correct / reported, correct / exist, 2 * correct / (reported + exist))
            judged = " | ".join([f"{reported / runs:.1f}", f"{correct / runs:.1f}", *(f"{n:.3f}" for n in shares)])
        print(
            f"| {name} |",
            *(f"{curves[name][limit // 10]:.1f} |" for limit in checkpoints),
            f"{exist / runs:.0f} | {judged} | {faults} |",
        )
    if options.curve:
        options.curve.write_text(chart(curves, options.budget))


def rivals(options: argparse.Namespace) -> dict[str, str]:
    if options.against == "methods":
        return {f"without {method}": f"{WITH_MODEL} -s SMARTCRAWLER_WITHOUT={method}" for method in get_args(Method)}
    if options.against == "words":
        return {"by words alone": LOCATE}
    if options.against == "nothing":
        return {}
    stock = shlex.join([sys.executable, str(PEERS / "scrapy_peers.py")])
    peers = {"Scrapy breadth-first": f"{stock} breadth", "Scrapy best-first": f"{stock} best"}
    if options.profile in ("crowded", "tuning", "unseen"):
        peers = {}
    if options.crawl4ai:
        peers["Crawl4AI best-first"] = shlex.join([options.crawl4ai, str(PEERS / "crawl4ai_peer.py")])
    commands = {name: f"{command} {{keyword}} {{budget}}" for name, command in peers.items()}
    tailored = shlex.join([sys.executable, str(PEERS / "tailored_peer.py")])
    return {"Tailored spider": f"{tailored} {{keyword}} {{budget}} {{out}}"} | commands


def chart(curves: dict[str, list[float]], budget: int) -> str:
    top = 20 * (int(max(curve[-1] for curve in curves.values())) // 20 + 1)
    parts = ['<rect width="640" height="340" fill="#fff"/><text x="50" y="20">Databases whose form was fetched</text>']
    for level in range(0, top + 1, 20):
        y = 300 - 270 * level / top
        parts.append(
            f'<path d="M50 {y:.0f}H620" stroke="#ddd"/><text x="42" y="{y + 4:.0f}" text-anchor="end">{level}</text>'
        )
    parts += [
        f'<text x="{50 + 570 * n / 4:.0f}" y="318" text-anchor="middle">{budget * n // 4:,}</text>' for n in range(5)
    ]
    parts.append('<text x="335" y="335" text-anchor="middle">Requests for each topic</text>')
    for row, ((name, curve), colour) in enumerate(zip(curves.items(), COLOURS, strict=False)):
        points = " ".join(
            f"{50 + 570 * n / (len(curve) - 1):.0f},{300 - 270 * y / top:.0f}" for n, y in enumerate(curve)
        )
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
        parts.append(f'<text x="60" y="{48 + 16 * row}" fill="{colour}" font-weight="bold">{name}</text>')
    body = "\n".join(parts)
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 340" font-family="sans-serif" font-size="12">\n{body}\n</svg>\n'


if __name__ == "__main__":
    main()
