"""Private: the command line, one module a command."""
