import sys

from scenthound.cli.main import main

sys.exit(main())
