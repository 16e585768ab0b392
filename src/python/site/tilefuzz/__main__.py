"""`python -m tilefuzz` is the tilefuzz command."""

from tilefuzz._command import main

main()
