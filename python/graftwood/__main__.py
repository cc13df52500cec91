"""The `graftwood` command, also run as `python -m graftwood`."""

import sys

from graftwood._cli import require_extra


def main() -> None:
    """Run the command line, or say what it needs."""
    try:
        require_extra("cli", "The command line")
    except ModuleNotFoundError as error:
        sys.exit(f"graftwood: {error}")
    from graftwood._cli.commands import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
