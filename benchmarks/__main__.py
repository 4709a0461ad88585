"""`python -m benchmarks [NAME [OPTION...]]`: one benchmark, or all of them in turn."""

import pkgutil
import subprocess
import sys

import benchmarks

if __name__ == "__main__":
    names = [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name[0] != "_"]
    for name, *options in [sys.argv[1:]] if sys.argv[1:] else [[name] for name in names]:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
