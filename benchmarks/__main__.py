import os
import sys

# Before numpy loads. With one thread, CPU time is the time that a user waits.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")

try:
    from benchmarks.command import main

    sys.exit(main(sys.argv[1:]))
except KeyboardInterrupt:
    print("interrupted", file=sys.stderr)
    sys.exit(130)
