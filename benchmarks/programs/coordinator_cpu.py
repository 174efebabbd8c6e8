"""Run the sitewalk command, and write this process's own CPU seconds, without its children's, to a FILE."""

import sys
import time
from pathlib import Path

from sitewalk.cli import main

file = Path(sys.argv.pop(1))
try:
    sys.exit(main())
finally:
    file.write_text(str(time.process_time()))
