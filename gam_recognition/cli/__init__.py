"""The gamrec command: arguments in, library calls, results out."""
