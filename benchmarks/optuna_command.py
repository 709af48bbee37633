"""Optuna's command line as a module, which is how the harness starts a process."""

import sys
import warnings

from optuna.cli import main

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(main())
