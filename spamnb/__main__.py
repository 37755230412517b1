"""``python -m spamnb``."""

from spamnb.cli.main import main

if __name__ == "__main__":
    main(prog_name="spamnb")
