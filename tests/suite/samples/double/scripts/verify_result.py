import sys
from pathlib import Path

# Like many, it sets no exit status.
print("test pass" if Path(sys.argv[1]).read_bytes() == Path(sys.argv[2]).read_bytes() else "[ERROR] result error")
