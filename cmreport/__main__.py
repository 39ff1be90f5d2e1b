"""`python -m cmreport` is the `cmreport` command."""

import sys

from cmreport.cli import main

if __name__ == "__main__":
    sys.exit(main())
