"""`python -m gam_recognition` is `gamrec`."""

from gam_recognition.cli.start import gamrec

raise SystemExit(gamrec())
