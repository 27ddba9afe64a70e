"""`python -m hsearch`."""

import sys

from hsearch.cli.main import main

sys.exit(main())
