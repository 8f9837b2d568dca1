"""One module per command, with a function of the same name and the ``QUESTION`` that it answers."""
