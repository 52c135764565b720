"""Every benchmark of speed and scale, for docs/measurements.md.

python -m benchmarks REPLAY

The other modules here each name their own command, and say what they measure.
"""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.partition("\n")[0])
parser.add_argument("replay", help="the folder of the replay webs and their referee")
replay = parser.parse_args().replay
for module, *words in (("speed", replay), ("frontier",), ("capacity", replay)):
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *words], check=True)
