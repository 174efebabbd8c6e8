import sys

from sitewalk.cli import main

sys.exit(main())
