"""The `symcompat` command."""

import gc
import os


def main() -> None:
    """Run the command line."""
    # Importing NumPy starts a spinning thread for each core, and our float matrices are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects. Searching them for garbage, as they arrive and again at
    # exit, takes a quarter of a short run.
    gc.disable()
    from symcompat.cli.commands import symcompat

    gc.freeze()
    gc.enable()
    symcompat(prog_name="symcompat")


if __name__ == "__main__":
    main()
