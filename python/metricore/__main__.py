"""``python -m metricore``."""

import sys

from metricore._cli import main

if __name__ == "__main__":
    sys.exit(main())
