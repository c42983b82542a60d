import sys

from crossproof.cli.entry import script

sys.exit(script())
