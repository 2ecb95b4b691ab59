"""The `symcompat` command."""


def main() -> None:
    """Run the command line."""
    from symcompat.cli.commands import symcompat

    symcompat(prog_name="symcompat")


if __name__ == "__main__":
    main()
