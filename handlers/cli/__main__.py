import sys

from yourcall.handlers.cli import main

sys.exit(main())
