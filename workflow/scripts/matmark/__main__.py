import sys

from matmark.cli import main

sys.exit(main())
