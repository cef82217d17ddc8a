"""`python -m gam_recognition` is `gamrec`."""

from gam_recognition.cli.main import main

raise SystemExit(main())
