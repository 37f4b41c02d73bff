"""The `ascendrun` command."""

import gc
import os
import sys


def main() -> None:
    # Tiles are small: a pool of BLAS threads only slows start-up and competes with parallel runs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        # Imports make many objects and no garbage; not scanning them shortens both start-up and exit.
        gc.disable()
        from ascendrun.cli.app import app

        gc.freeze()
        gc.set_threshold(400_000)  # decoded steps are many and long-lived
        gc.enable()
        app(prog_name="ascendrun")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # the process ends, so a last search for garbage gains nothing


if __name__ == "__main__":
    main()
