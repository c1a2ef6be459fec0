import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` puts the current folder first, where the user's own db.py or families/ would shadow ours.
    sys.path[0] = str(Path(__file__).parent.parent) if not sys.flags.safe_path else sys.path[0]

    from labbench.cli.main import main

    main()
