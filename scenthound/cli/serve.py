"""`scenthound serve`: the web interface."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scenthound.errors import UsageError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        metavar="DIR",
        nargs="+",
        type=Path,
        help="the crawl's folder or folders; an empty one to start a crawl in",
    )
    parser.add_argument(
        "--port", metavar="N", type=int, default=8080, help="0 takes a free one (default: 8080)"
    )
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="where to listen; beyond loopback needs a token in SCENTHOUND_TOKEN (default: 127.0.0.1)",
    )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="a host name that it may be reached by",
    )
    parser.add_argument(
        "--taxonomy",
        metavar="FILE",
        type=Path,
        help="the category tree (default: taxonomy.txt in DIR, if any)",
    )
    parser.add_argument("--wait", action="store_true", help="start even if DIR holds no crawl yet")


def run(arguments: Namespace) -> int:
    import asyncio

    from scenthound.ui.access import TOKEN_VARIABLE, Access

    access = Access(arguments.host, os.environ.get(TOKEN_VARIABLE, ""), arguments.allow_host)
    if not 0 <= arguments.port <= 65535:
        raise UsageError(f"--port must be from 0 to 65535, not {arguments.port}")

    # The matrices are small, and on a machine that is busy crawling, threads for them only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from scenthound.contexts.taxonomy import FILE_NAME, read_taxonomy, taxonomy_in_force
    from scenthound.store.folder import Folder
    from scenthound.ui.server import Interface, serve

    if not (arguments.wait or _is_empty(arguments.folders)):
        for path in arguments.folders:
            Folder(path).manifest()
    if arguments.taxonomy:
        read_taxonomy(arguments.taxonomy)
    else:
        taxonomy_in_force(arguments.folders[0] / FILE_NAME)

    def announce(port: int) -> None:
        host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
        print(f"Serving {arguments.folders[0]} at http://{host}:{port}/ (Ctrl-C stops)", flush=True)

    interface = Interface(arguments.folders, access, arguments.taxonomy)
    asyncio.run(serve(interface, arguments.host, arguments.port, announce))
    return 0


def _is_empty(folders: list[Path]) -> bool:
    """Whether it is one folder with nothing but what the interface leaves there before a crawl."""
    from scenthound.contexts.taxonomy import FILE_NAME

    if len(folders) > 1 or not folders[0].is_dir():
        return False
    names = [path.name for path in folders[0].iterdir()]
    return all(
        name.startswith((".", "frontier.sqlite")) or name in (FILE_NAME, "crawl.log") for name in names
    )
