"""What a page of a real crawl costs Redis and the default ranker, and so how many a second each can serve.

    python -m benchmarks.capacity REPLAY [--copies 3]

One worker crawls the whole encyclopedia with a budget of a million, so that the ranker paces itself as it
does in a large crawl. Times are CPU times.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.frontier import table
from scenthound.frontier.connect import connect
from tests.support.servers import RedisServer


def timed_crawl(report, *words):
    """Run the command line in this process, and time the ranker's part of each round."""
    from scenthound.cli.main import main
    from scenthound.worker.ranking import Ranking

    step, seconds = Ranking.step, [0.0]

    def timed_step(self):
        before = time.thread_time()
        try:
            return step(self)
        finally:
            seconds[0] += time.thread_time() - before

    Ranking.step = timed_step
    try:
        return main(["crawl", *words])
    finally:
        Path(report).write_text(json.dumps({"ranker": seconds[0], "worker": time.process_time()}))


def measure(replay, copies, server, report):
    crawl = "import sys, benchmarks.capacity as c; sys.exit(c.timed_crawl(*sys.argv[1:]))"
    crawl = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r}); {crawl}"
    command = shlex.join([sys.executable, "-c", crawl, str(report), "--redis", server.url])
    command += " --name capacity --seeds {seeds} --topic {topic} --out {out} --delay 0 --max-pages 1000000"
    command += " --without copies"  # the copies of the web repeat its text
    referee = [sys.executable, replay / "referee.py", "speed", "--copies", str(copies), command]
    subprocess.run(referee, check=True, stdout=sys.stderr)
    with closing(connect(redis=server.url, name="capacity")) as frontier:
        frontier.open()
        return frontier.status().progress.spent, json.loads(report.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("replay", type=Path)
    parser.add_argument("--copies", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(folder, "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0")
        try:
            empty = server.client.info()
            pages, seconds = measure(arguments.replay, arguments.copies, server, Path(folder, "report"))
            full = server.client.info()
        finally:
            server.kill()
    redis_seconds = full["used_cpu_user_main_thread"] + full["used_cpu_sys_main_thread"]
    parts = {
        "Redis's main thread": redis_seconds,
        "The ranker": seconds["ranker"],
        "The rest of a worker": seconds["worker"] - seconds["ranker"],
    }
    rows = [[part, f"{spent / pages * 1000:.2f}", f"{pages / spent:,.0f}"] for part, spent in parts.items()]
    table([f"A crawl of {pages:,} pages", "CPU per page, ms", "Pages a second on one core"], rows)
    print(f"A page adds {full['aof_current_size'] / pages / 1000:.0f} KB to the AOF.", end=" ")
    print(f"At the end Redis holds {(full['used_memory'] - empty['used_memory']) / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
