"""The deployment's entry point: the same daemon as `labbench serve`, with the same options."""

import sys

from labbench.cli.main import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
