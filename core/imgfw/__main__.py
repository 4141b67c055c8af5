"""`python -m imgfw`."""

from imgfw.cli import main

if __name__ == "__main__":
    main()
