"""The `graftwood` command, also run as `python -m graftwood`."""

import sys

from graftwood._extras import needs_extra


def main() -> None:
    """Run the command line, or say what it needs."""
    try:
        with needs_extra("cli", "The command line"):
            from graftwood._cli.commands import run
    except ModuleNotFoundError as error:
        sys.exit(f"graftwood: {error}")
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
