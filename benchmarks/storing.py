"""What it costs to write, index and export a page, measured on the pages of a crawl.

python -m benchmarks.storing DIR
"""

import argparse
import os
import tempfile
import time
from itertools import islice

from scenthound.store import export, formats, warc
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.segments import SegmentWriter
from scenthound.store.term_counts import exact_frequencies

PAGES, BATCH = 2000, 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR")
    with Catalogue([parser.parse_args().folder]) as source:
        manifest, fetches = source.manifest, []
        for page in islice(source.pages(), PAGES):
            exchange = warc.read_response(source.file(page.warc[0]), *page.warc[1:])
            exchange.url = page.url
            fetches.append((page, exchange))

    def lap(step):
        nonlocal began
        print(f"| {step} | {1000 * (time.process_time() - began) / len(fetches):.2f} |")
        began = time.process_time()

    print("| Step | CPU ms a page |\n|---|---|")
    with tempfile.TemporaryDirectory() as path, open(os.devnull, "wb") as nowhere:
        folder = Folder(path)
        folder.save_manifest(manifest)
        began = time.process_time()
        writer = SegmentWriter(folder, "benchmark", "benchmark")
        for count, fetch in enumerate(fetches, 1):
            writer.append(*fetch)
            if count % BATCH == 0:
                writer.sync()
        writer.close()
        lap(f"Write the record and the WARC, {BATCH} to a sync")
        with Catalogue([path]) as catalogue:
            lap("Build the catalogue")
            frequencies = exact_frequencies(catalogue)
            lap("Count document frequencies")
            formats.write_jsonl((export.row(page, frequencies) for page in catalogue.pages()), nowhere)
            lap("Export as JSON Lines")
        received = sum(page.size for page, _ in fetches)
        stored = sum(file.stat().st_size for file in folder.segments.iterdir())
    print(f"\nBytes a page: {received // len(fetches):,} received, {stored // len(fetches):,} stored")


if __name__ == "__main__":
    main()
