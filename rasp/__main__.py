import sys

from rasp.shell.cli import main

sys.exit(main())
