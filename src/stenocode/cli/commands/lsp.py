"""steno lsp"""

import argparse

from stenocode.cli.declare import Commands, command


def register(commands: Commands) -> None:
    parser = command(commands, "lsp", "Run the language server on standard input and output.", _run, reports=False)
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors pass it")


def _run(arguments: argparse.Namespace) -> None:
    from stenocode.server.app import main

    main()
