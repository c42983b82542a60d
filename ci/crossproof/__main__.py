import sys

from crossproof.cli.entry import main

sys.exit(main())
