from pathlib import Path

for output in Path().glob("output*.bin"):
    print("PASSED!" if output.read_bytes() == Path("golden.bin").read_bytes() else "FAILED!")
