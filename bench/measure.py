"""Prints one figure: `measure.py ROW SUBJECT`. run.py starts this in the subject's environment."""

import sys

import row

if __name__ == "__main__":
    print(row.load(sys.argv[1]).measure(sys.argv[2]))
